package repro

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/request"
)

// Draft is a reproducer to write down for a person to read. What is zero is left out.
type Draft struct {
	// Comments go on top, a line each.
	Comments []string `json:"-"`

	FindingID string        `json:"findingId,omitempty"`
	Finding   DraftFinding  `json:"finding"`
	Targets   []string      `json:"targets,omitempty"`
	Lang      string        `json:"lang,omitempty"`
	Pin       []string      `json:"pin,omitempty"`
	Service   *DraftService `json:"service,omitempty"`
	// Login is true for the policy's, or a *request.Login.
	Login    any               `json:"login,omitempty"`
	Requests []request.Request `json:"requests,omitempty"`
	Attacks  []DraftInput      `json:"attacks,omitempty"`
	Benign   *DraftBenign      `json:"benign,omitempty"`
	Oracle   oracle.Spec       `json:"oracle"`
	Env      map[string]string `json:"env,omitempty"`
	Build    []string          `json:"build,omitempty"`
	Run      []string          `json:"run,omitempty"`
	Files    map[string]string `json:"-"`
}

// DraftFinding has a severity only if a person chose one: otherwise it follows the effect.
type DraftFinding struct {
	ID       string           `json:"id"`
	Title    string           `json:"title,omitempty"`
	Severity finding.Severity `json:"severity,omitempty"`
	Classes  []string         `json:"classes,omitempty"`
	File     string           `json:"file,omitempty"`
	Line     int              `json:"line,omitempty"`
	Function string           `json:"function,omitempty"`
}

// DraftOf starts a reproducer for a finding at a place.
func DraftOf(f finding.Finding, p finding.Place) Draft {
	return Draft{Finding: DraftFinding{ID: f.ID, Title: f.Title, Classes: f.Classes, File: f.File, Line: f.Line, Function: p.Function}}
}

// DraftService is a server that the reproducer starts.
type DraftService struct {
	Run  []string `json:"run"`
	Port int      `json:"port"`
}

// DraftBenign is the benign input.
type DraftBenign struct {
	Input          DraftInput `json:"input"`
	StdoutIncludes string     `json:"stdoutIncludes,omitempty"`
}

// DraftInput is text, or any bytes.
type DraftInput string

// MarshalJSON gives bytes that are no text as {base64: DATA}.
func (in DraftInput) MarshalJSON() ([]byte, error) {
	if !isText([]byte(in)) {
		return json.Marshal(map[string]string{"base64": base64.StdEncoding.EncodeToString([]byte(in))})
	}
	return json.Marshal(string(in))
}

// YAML writes the document, with a line for each key, request and attack.
func (d Draft) YAML() []byte {
	data, _ := json.Marshal(d) // Texts, numbers and lists of them always encode.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	root := flowNode(decoder)
	unfold(root)
	if d.Oracle.Mechanism() == oracle.ByCallback {
		root.Content = append(root.Content, textNode("network"), textNode("callback"))
	}
	files := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		files.Content = append(files.Content, textNode(name), &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.LiteralStyle, Value: d.Files[name]})
	}
	if len(d.Files) > 0 {
		root.Content = append(root.Content, textNode("files"), files)
	}
	var out bytes.Buffer
	for _, comment := range d.Comments {
		out.WriteString("# " + finding.Printable(comment) + "\n")
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(root) // The nodes are ours, and the buffer takes everything.
	return out.Bytes()
}

// unfold gives each key of a mapping its own line, and so each item of the keys that people edit.
func unfold(mapping *yaml.Node) {
	mapping.Style = 0
	for member := range slices.Chunk(mapping.Content, 2) {
		switch member[0].Value {
		case "finding", "requests", "attacks":
			member[1].Style = 0
		case "login":
			unfold(member[1])
		}
	}
}

// flowNode reads the next JSON value, keeping the order of its keys.
func flowNode(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	switch value := token.(type) {
	case string:
		return textNode(value)
	case json.Delim:
		if value == '{' {
			node.Kind = yaml.MappingNode
		}
		for decoder.More() {
			node.Content = append(node.Content, flowNode(decoder))
		}
		_, _ = decoder.Token()
		return node
	}
	spelt, _ := json.Marshal(token)
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(spelt)}
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) || text == "<<" {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
