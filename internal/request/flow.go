package request

import (
	"encoding/json"
	"strings"

	"gopkg.in/yaml.v3"
)

// Flow writes a request, or any value with a JSON form, as one line of YAML with its keys in that form's order.
func Flow(value any) string {
	data, _ := json.Marshal(value) // The callers' values all have one.
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return string(data)
	}
	unquote(&document)
	text, err := yaml.Marshal(&document)
	if err != nil || strings.Count(string(text), "\n") > 1 {
		return string(data)
	}
	return strings.TrimSpace(string(text))
}

// unquote leaves it to the encoder whether a plain word needs quotes.
func unquote(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Value != "" && strings.Trim(node.Value, alphanumerics+"/._-") == "" {
		node.Style = 0
	}
	for _, child := range node.Content {
		unquote(child)
	}
}
