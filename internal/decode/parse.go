package decode

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"
)

// The limits on every document.
const (
	// MaxDepth is how deeply lists and maps may nest.
	MaxDepth = 200
	// MaxValues is how many values a document may hold.
	MaxValues = 2_000_000
	// MaxYAMLBytes is lower than what JSON may be, because YAML takes far more memory to read.
	MaxYAMLBytes = 16 << 20
	// MaxAliasValues and MaxAliasBytes cap what all of a document's aliases stand for.
	MaxAliasValues = 100_000
	MaxAliasBytes  = 16 << 20
)

type kind uint8

const (
	nullKind kind = iota
	boolKind
	numberKind
	textKind
	listKind
	mapKind
)

type node struct {
	kind kind
	// line is the key's, for a member of a map.
	line int32
	key  string
	// text is a scalar as it was written, with quotes and escapes undone.
	text     string
	children []*node
	// source is the JSON of a list or a map.
	source []byte
}

// Parse reads one JSON or YAML document. An empty file gives a value that is not Given.
// Log lines around JSON are skipped, unless the file's name says that it is YAML.
func Parse(name string, data []byte) (Value, error) {
	text := Text(data)
	if err := cmp.Or(CheckText(name, text), checkUTF8(name, text)); err != nil {
		return Value{}, err
	}
	return Outline(name, text, MaxDepth)
}

// Outline is Parse for Text's result, and for files too large to hold as values: in JSON, it leaves
// the lists and maps that lie depth levels down unread, for Value.Unmarshal.
func Outline(name string, text []byte, depth int) (Value, error) {
	root, err := parseEither(name, text, depth)
	if err != nil {
		err.File = name
		return Value{}, err
	}
	return Value{document: &document{name: name}, node: root}, nil
}

func parseEither(name string, text []byte, depth int) (*node, *Error) {
	extension := strings.ToLower(path.Ext(name))
	namedYAML, namedJSON := extension == ".yml" || extension == ".yaml", extension == ".json" || extension == ".sarif"
	start := findJSON(text)
	if start < 0 {
		root, err := parseYAML(text)
		if namedJSON && err != nil && len(text) <= MaxYAMLBytes {
			err = &Error{Line: 1, Message: "the file holds no JSON object: it starts with " + Quote(firstLine(text)), Remedy: rewriteJSON}
		}
		return root, err
	}
	// In YAML, what looks like a log line may be a setting, which must not be dropped.
	afterLog := len(bytes.TrimSpace(text[:start])) > 0
	if namedYAML && afterLog {
		root, err := parseYAML(text)
		if err != nil {
			err.Remedy += fmt.Sprintf(". If the document is the JSON on line %d, remove the lines before it", LineAt(text, start))
		}
		return root, err
	}
	root, err := parseJSON(text, start, depth, !namedYAML)
	if err != nil && !namedJSON {
		// YAML's flow style starts like JSON.
		if root, yamlErr := parseYAML(text); yamlErr == nil {
			return root, nil
		}
	}
	return root, err
}

func firstLine(text []byte) string {
	line, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte{'\n'})
	return string(bytes.TrimSpace(line))
}

func tooDeep(line int) *Error {
	return &Error{Line: line, Message: fmt.Sprintf("nesting is deeper than the limit of %d levels", MaxDepth), Remedy: "flatten it"}
}

func tooManyValues(line int) *Error {
	return &Error{Line: line, Message: fmt.Sprintf("the file holds more than the limit of %d values", MaxValues), Remedy: "split it"}
}

// checkKeys refuses a key given twice: readers disagree on which one counts.
func checkKeys(members []*node) *Error {
	firstLines := make(map[string]int32, len(members))
	for _, member := range members {
		if line, seen := firstLines[member.key]; seen {
			message := fmt.Sprintf("duplicate key %s, first given on line %d", Quote(member.key), line)
			return &Error{Line: int(member.line), Message: message, Remedy: "keep one of the two"}
		}
		firstLines[member.key] = member.line
	}
	return nil
}
