//go:build shared

package report

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"proofgate/internal/evidence"
	"proofgate/internal/testkit"
)

func TestSARIFIsValid(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(readText(t, testkit.SharedData("github", "sarif-schema-2.1.0.json"))))
	must(t, err)
	// The published schema has a region's anyOf among its properties, one level too deep to compile.
	region := document.(object)["definitions"].(object)["region"].(object)
	region["anyOf"] = region["properties"].(object)["anyOf"]
	delete(region["properties"].(object), "anyOf")
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("sarif.json", document))
	schema, err := compiler.Compile("sarif.json")
	must(t, err)
	for name, r := range map[string]*evidence.Report{
		"sample": sample(), "empty": reportOf(), "hostile": poisoned(hostile), "blank": poisoned(""),
		"failed": Failed(errors.New(hostile)), "long": crowd(indentedItems + 1),
	} {
		data, err := SARIF(r)
		must(t, err)
		log, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		must(t, err)
		if err := schema.Validate(log); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
