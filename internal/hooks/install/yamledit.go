package install

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// yamlFile is a mapping that is edited as a tree. Writing it out keeps order and comments, but not spacing.
type yamlFile struct {
	text           []byte
	document, root *yaml.Node
	edited         bool
}

func parseYAML(text []byte) (*yamlFile, error) {
	file := &yamlFile{text: text, document: &yaml.Node{}}
	decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
	err := decoder.Decode(file.document)
	if errors.Is(err, io.EOF) { // it holds comments at most
		comments := strings.TrimSpace(strings.ReplaceAll(string(text), "\r", ""))
		*file.document, err = yaml.Node{Kind: yaml.DocumentNode, HeadComment: comments, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}, nil
	}
	if err == nil {
		err = file.document.Decode(new(any)) // finds repeated keys
	}
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, errors.New("it holds more than one YAML document")
	}
	file.root = file.document.Content[0]
	return file, shape(file.root, yaml.MappingNode, "the file")
}

// shape turns a null into an empty collection, and refuses any other kind.
func shape(node *yaml.Node, kind yaml.Kind, name string) error {
	if node.Kind == yaml.ScalarNode && node.Tag == "!!null" {
		node.Kind, node.Tag, node.Value = kind, "", ""
	}
	if node.Kind == kind {
		return nil
	}
	if kind == yaml.SequenceNode {
		return fmt.Errorf("line %d: %s is not a list", node.Line, name)
	}
	return fmt.Errorf("line %d: %s is not a mapping", node.Line, name)
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// lookup follows keys, aliases and merges. It returns nil if a key is missing.
func lookup(node *yaml.Node, keys ...string) *yaml.Node {
	node = resolved(node)
	if len(keys) == 0 {
		return node
	}
	if i := keyIndex(node, keys[0]); i >= 0 {
		return lookup(node.Content[i+1], keys[1:]...)
	}
	if i := keyIndex(node, "<<"); i >= 0 {
		merged := []*yaml.Node{node.Content[i+1]}
		if merged[0].Kind == yaml.SequenceNode {
			merged = merged[0].Content
		}
		for _, source := range merged {
			if value := lookup(source, keys[0]); value != nil {
				return lookup(value, keys[1:]...)
			}
		}
	}
	return nil
}

func (f *yamlFile) indexOf(matches func(*yaml.Node) bool, keys ...string) int {
	list := lookup(f.root, keys...)
	if list == nil || list.Kind != yaml.SequenceNode {
		return -1
	}
	return slices.IndexFunc(list.Content, func(item *yaml.Node) bool { return matches(resolved(item)) })
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// own returns the value of a key, ready to change: it is first parted from any alias or merge that shares it.
func (f *yamlFile) own(mapping *yaml.Node, key string) *yaml.Node {
	f.edited = true
	shared, i := lookup(mapping, key), keyIndex(mapping, key)
	if i < 0 {
		i = len(mapping.Content)
		mapping.Content = append(mapping.Content, scalar(key), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
	}
	if shared != nil && shared != mapping.Content[i+1] {
		mapping.Content[i+1] = copyOf(shared)
	}
	expandAliases(f.root, mapping.Content[i+1])
	return mapping.Content[i+1]
}

func expandAliases(node, anchored *yaml.Node) {
	for _, child := range node.Content {
		if child.Alias == anchored {
			copied := copyOf(anchored)
			child.Kind, child.Style, child.Tag, child.Value, child.Content, child.Alias = copied.Kind, copied.Style, copied.Tag, copied.Value, copied.Content, nil
		}
		expandAliases(child, anchored)
	}
}

func copyOf(node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Alias: node.Alias}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, copyOf(child))
	}
	return copied
}

func (f *yamlFile) appendItem(item string, keys ...string) error {
	node := f.root
	for i, key := range keys {
		kind := yaml.MappingNode
		if i == len(keys)-1 {
			kind = yaml.SequenceNode
		}
		node = f.own(node, key)
		if err := shape(node, kind, strings.Join(keys[:i+1], ".")); err != nil {
			return err
		}
	}
	node.Content = append(node.Content, scalar(item))
	return nil
}

func (f *yamlFile) owned(keys []string) *yaml.Node {
	node := f.root
	for _, key := range keys {
		node = f.own(node, key)
	}
	return node
}

// removeItems also removes the list if that empties it.
func (f *yamlFile) removeItems(matches func(*yaml.Node) bool, keys ...string) {
	if f.indexOf(matches, keys...) < 0 {
		return
	}
	list := f.owned(keys)
	list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool { return matches(resolved(item)) })
	if len(list.Content) == 0 && keyIndex(f.owned(keys[:len(keys)-1]), "<<") < 0 {
		f.removeKey(keys...)
	}
}

// removeKey also removes the mappings that this empties. The comments on them are the user's, and stay.
func (f *yamlFile) removeKey(keys ...string) {
	if lookup(f.root, keys...) == nil {
		return
	}
	last := len(keys) - 1
	parent := f.owned(keys[:last])
	i := keyIndex(parent, keys[last])
	if i < 0 {
		return
	}
	key := parent.Content[i]
	comments := []string{f.document.FootComment, key.HeadComment, key.LineComment, parent.Content[i+1].LineComment, key.FootComment}
	f.document.FootComment = strings.Join(slices.DeleteFunc(comments, func(comment string) bool { return comment == "" }), "\n")
	f.edited, parent.Content = true, slices.Delete(parent.Content, i, i+2)
	if len(parent.Content) == 0 && last > 0 {
		f.removeKey(keys[:last]...)
	}
}

// encode returns the file's new text, once it has read that back with the same meaning.
func (f *yamlFile) encode() ([]byte, error) {
	if !f.edited {
		return f.text, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	avoidQuirks(f.root)
	if err := errors.Join(encoder.Encode(f.document), encoder.Close()); err != nil {
		return nil, err
	}
	text := out.Bytes()
	if len(f.root.Content) == 0 {
		text = bytes.Replace(text, []byte("{}\n"), nil, 1)
	}
	if next, err := parseYAML(text); err != nil || !sameMeaning(next.root, f.root) {
		return nil, errors.New("writing it back would change its meaning")
	}
	if bytes.Contains(f.text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text, nil
}

// avoidQuirks keeps the encoder from spelling out a merge key's tag, and from adding lines to folded text.
func avoidQuirks(node *yaml.Node) {
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	if node.Style == yaml.FoldedStyle {
		node.Style = yaml.LiteralStyle
	}
	for _, child := range node.Content {
		avoidQuirks(child)
	}
}

func sameMeaning(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && a.Anchor == b.Anchor && slices.EqualFunc(a.Content, b.Content, sameMeaning)
}
