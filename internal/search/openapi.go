package search

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"proofgate/internal/decode"
)

// description is an OpenAPI 3 or Swagger 2 document.
type description struct{ root map[string]any }

func object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

// addDescription passes over whatever is not a description. Its paths are guesses unless the framework gave it.
func (a *atlas) addDescription(name string, data []byte, guessed bool) {
	parsed, err := decode.Parse(name, data)
	if err != nil || !parsed.Get("openapi").Given() && !parsed.Get("swagger").Given() {
		return
	}
	d := description{object(parsed.Plain())}
	paths := object(d.root["paths"])
	for _, path := range sortedKeys(paths) {
		item := d.resolve(paths[path])
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if operation := object(item[method]); operation != nil {
				w := a.way(strings.ToUpper(method), d.prefix()+path, guessed)
				for _, parameter := range slices.Concat(list(item["parameters"]), list(operation["parameters"])) {
					d.addParameter(w, d.resolve(parameter))
				}
				d.addBody(w, object(d.resolve(operation["requestBody"])["content"]))
			}
		}
	}
}

func (d description) prefix() string {
	prefix := textOf(d.root["basePath"])
	if servers := list(d.root["servers"]); len(servers) > 0 {
		if server, err := url.Parse(textOf(object(servers[0])["url"])); err == nil {
			prefix = server.Path
		}
	}
	return strings.TrimSuffix(prefix, "/")
}

// resolve follows references within the document.
func (d description) resolve(value any) map[string]any {
	for range 8 {
		reference, isLocal := strings.CutPrefix(textOf(object(value)["$ref"]), "#/")
		if !isLocal {
			break
		}
		value = d.root
		for key := range strings.SplitSeq(reference, "/") {
			value = object(value)[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
		}
	}
	return object(value)
}

func (d description) addParameter(w *way, parameter map[string]any) {
	name, schema := textOf(parameter["name"]), parameter["schema"]
	if schema == nil {
		schema = parameter
	}
	in := map[string]part{"path": inPath, "query": inQuery, "header": inHeader, "cookie": inCookie, "formData": inBody}[textOf(parameter["in"])]
	f := field{in, name}
	switch {
	case parameter["in"] == "body":
		w.accept(asJSON)
		d.addSchema(w, field{in: inBody}, schema, 0)
	case in == "" || in == inPath && !slices.Contains(w.fields, f):
	default:
		if in == inBody {
			w.accept(asForm)
		}
		if example := parameter["example"]; example != nil {
			w.add(f, example)
		}
		d.addSchema(w, f, schema, 0)
		if parameter["required"] == true {
			w.unsent[f] = false
		}
	}
}

func (d description) addBody(w *way, content map[string]any) {
	for _, kind := range sortedKeys(content) {
		switch {
		case strings.Contains(kind, "json"):
			w.accept(asJSON)
		case strings.HasPrefix(kind, "multipart/"):
			w.accept(asMultipart)
		case strings.Contains(kind, "urlencoded"):
			w.accept(asForm)
		default:
			w.accept(asRaw)
			w.add(field{in: asBody}, object(content[kind])["example"])
			continue
		}
		d.addSchema(w, field{in: inBody}, object(content[kind])["schema"], 0)
	}
}

// addSchema adds the fields at the leaves of a schema. Of alternatives it takes the first that is not null.
func (d description) addSchema(w *way, f field, value any, depth int) {
	const maxDepth = 8
	schema := d.resolve(value)
	inner := func(key string, value any) {
		d.addSchema(w, field{f.in, strings.TrimPrefix(f.name+nesting+key, nesting)}, value, depth+1)
	}
	alternatives := slices.DeleteFunc(slices.Concat(list(schema["anyOf"]), list(schema["oneOf"])), func(alternative any) bool {
		return object(alternative)["type"] == "null"
	})
	parts, properties := slices.Concat(list(schema["allOf"]), alternatives[:min(1, len(alternatives))]), object(schema["properties"])
	switch {
	case depth > maxDepth, schema["readOnly"] == true:
	case len(parts)+len(properties) > 0:
		for _, part := range parts {
			d.addSchema(w, f, part, depth+1)
		}
		for _, name := range sortedKeys(properties) {
			inner(name, properties[name])
		}
	case schema["items"] != nil:
		inner(listItem, schema["items"])
	case schema["type"] == "file", schema["format"] == "binary", schema["contentMediaType"] == "application/octet-stream" && slices.Contains(w.encodings, asMultipart):
		w.addUpload(f.keys()[0])
	case schema["type"] == "object" && f.name == "":
	default:
		w.add(f, valuesOf(schema)...)
	}
}

func valuesOf(schema map[string]any) []any {
	values := slices.Concat([]any{schema["const"], schema["default"], schema["example"]}, list(schema["examples"]), list(schema["enum"]))
	switch kind := textOf(append(list(schema["type"]), schema["type"])[0]); kind {
	case "integer", "number":
		least, _ := schema["minimum"].(float64)
		return append(values, max(1, least))
	case "boolean":
		return append(values, true, false)
	case "object":
		return append(values, map[string]any{})
	}
	if least, _ := schema["minLength"].(float64); least > 1 && least < 200 {
		values = append(values, "Aa1"+strings.Repeat("a", int(least)-2))
	}
	return append(values, typicalOf(cmp.Or(textOf(schema["format"]), textOf(schema["contentEncoding"]))))
}
