// Package schemas holds the JSON Schemas to the Go types and to the parsers.
package schemas

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/policy"
	"proofgate/internal/repro"
)

// schema is the part of JSON Schema that these tests look at.
type schema struct {
	Ref                  string             `json:"$ref"`
	Defs                 map[string]*schema `json:"$defs"`
	Description          string
	Type, Default, Const any
	Enum, Required       []string
	Minimum, Maximum     *float64
	Properties           map[string]*schema
	Items, PropertyNames *schema
}

func load(t *testing.T, name string) *schema {
	t.Helper()
	var root schema
	data, err := os.ReadFile(name + ".schema.json")
	if err == nil {
		err = json.Unmarshal(data, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &root
}

func (root *schema) resolve(s *schema) *schema {
	for s.Ref != "" {
		s = root.Defs[strings.TrimPrefix(s.Ref, "#/$defs/")]
	}
	return s
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func jsonFields(goType reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(goType) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}

// typeCheck compares a schema with a Go type. In output, the keys that are always written must be the required ones.
type typeCheck struct {
	*testing.T
	root   *schema
	output bool
}

func (c typeCheck) compare(at string, s *schema, goType reflect.Type) {
	s = c.root.resolve(s)
	want := map[reflect.Kind]string{
		reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array", reflect.String: "string",
		reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number",
	}[goType.Kind()]
	switch {
	case goType.Kind() == reflect.Pointer:
		c.compare(at, s, goType.Elem())
		return
	case goType == reflect.TypeFor[json.RawMessage](), s.Const != nil, s.Enum != nil && want == "string":
		return
	case goType == reflect.TypeFor[time.Time](), goType == reflect.TypeFor[time.Duration]():
		want = "string"
	}
	switch {
	case !strings.Contains(fmt.Sprint(s.Type), want):
		c.Errorf("%s: the schema has type %v, and Go has %s", at, s.Type, goType)
	case want == "array":
		c.compare(at+"[]", s.Items, goType.Elem())
	case want == "object" && goType.Kind() == reflect.Struct:
		c.compareFields(at, s, jsonFields(goType))
	}
}

func (c typeCheck) compareFields(at string, s *schema, fields map[string]reflect.StructField) {
	for name, field := range fields {
		property := s.Properties[name]
		if property == nil || property.Description == "" {
			c.Errorf("%s.%s: describe this field in schemas/", at, name)
			continue
		}
		if always := !strings.Contains(field.Tag.Get("json"), ",omit"); c.output && always != slices.Contains(s.Required, name) {
			c.Errorf("%s.%s: required should be %v", at, name, always)
		}
		c.compare(at+"."+name, property, field.Type)
	}
	for name := range s.Properties {
		if _, exists := fields[name]; !exists && name != "$schema" {
			c.Errorf("%s.%s: the Go type has no such field", at, name)
		}
	}
}

func TestSchemasFollowTheGoTypes(t *testing.T) {
	reports, policies, reproducers := load(t, "report"), load(t, "policy"), load(t, "reproducer")
	typeCheck{t, reports, true}.compare("report", reports, reflect.TypeFor[evidence.Report]())
	typeCheck{t, policies, false}.compare("policy", policies, reflect.TypeFor[policy.Policy]())
	native := reproducers.Defs["native"].Properties
	typeCheck{t, reproducers, false}.compare("oracle", native["oracle"], reflect.TypeFor[oracle.Spec]())
	typeCheck{t, reproducers, false}.compare("match", native["match"], reflect.TypeFor[repro.Match]())
}

func TestEnumsAreComplete(t *testing.T) {
	reports, policies, reproducers := load(t, "report").Defs, load(t, "policy").Properties, load(t, "reproducer").Defs
	for enum, want := range map[*schema]any{
		reports["severity"]:                finding.Severities(),
		reports["state"]:                   finding.Ladder(),
		reports["outcome"]:                 finding.Outcomes(),
		policies["failOn"]:                 finding.Severities(),
		policies["criticalRequires"].Items: finding.Ladder(),
		reproducers["oracleType"]:          oracle.Types(),

		policies["hooks"].Properties["disable"].Items:          policy.BuiltinHooks(),
		policies["sandbox"].Properties["images"].PropertyNames: append(repro.Languages(), "default"),
		reproducers["native"].Properties["lang"]:               repro.Languages(),
		reproducers["portable"].Properties["lang"]:             repro.Languages(),
	} {
		if fmt.Sprint(enum.Enum) != fmt.Sprint(want) {
			t.Errorf("the schema has %v, and Go has %v", enum.Enum, want)
		}
	}
}
