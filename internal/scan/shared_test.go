//go:build shared

package scan

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"proofgate/internal/testkit"
)

func TestKnownReproducersAreSafe(t *testing.T) {
	var parts []Part
	cases, _ := filepath.Glob(testkit.SharedData("..", "cases", "*", "*.txtar"))
	for _, name := range cases {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, member := range archive.Files {
			if strings.Contains(member.Name, "proofs/") {
				parts = append(parts, Part{Name: name + "/" + member.Name, Data: member.Data})
			}
		}
	}
	advisories, _ := filepath.Glob(testkit.SharedData("advisories", "*", "*"))
	for _, name := range advisories {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, Part{Name: name, Data: data})
	}
	if len(cases) == 0 || len(advisories) == 0 {
		t.Fatal("no reproducers found")
	}
	for _, found := range Parts(parts) {
		if found.Severity.AtLeast(high) {
			t.Errorf("%+v", found)
		}
	}
}

func TestSARIFFitsTheSchema(t *testing.T) {
	published, err := os.ReadFile(testkit.SharedData("github", "sarif-schema-2.1.0.json"))
	must(t, err)
	type object = map[string]any
	var document object
	must(t, json.Unmarshal(published, &document))
	// The published schema has an anyOf among a region's properties, where it does not compile.
	delete(document["definitions"].(object)["region"].(object)["properties"].(object), "anyOf")
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("sarif.json", document))
	schema, err := compiler.Compile("sarif.json")
	must(t, err)
	files := map[string]string{"a.exe": "", "c:odd %name#\xff": wipe}
	for _, r := range allRules() {
		files["SKILL.md"] += r.example + "\n"
	}
	for _, findings := range [][]Finding{nil, scanTree(t, Skill, files)} {
		var written bytes.Buffer
		var log any
		if err := NewResult("a", "", findings, Provenance{Scanner: "proofgate"}, time.Now()).WriteSARIF(&written, ""); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(written.Bytes(), &log); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(log); err != nil {
			t.Error(err)
		}
	}
}
