//go:build shared

package action_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"proofgate/internal/testkit"
)

type operation struct {
	Parameters  []struct{ Name string }
	RequestBody struct {
		Content map[string]struct{ Schema any }
	}
}

var operations = sync.OnceValues(func() (map[string]map[string]operation, error) {
	var description struct {
		Paths map[string]map[string]operation
	}
	data, err := os.ReadFile(testkit.SharedData("github", "github-api-subset.json"))
	if err == nil {
		err = json.Unmarshal(data, &description)
	}
	return description.Paths, err
})

// brokenDescription holds a request to GitHub's own description of its parameters and body.
func brokenDescription(t *testing.T, r *http.Request, data []byte) (broken []string) {
	paths, err := operations()
	if err != nil {
		return []string{err.Error()}
	}
	for template, methods := range paths {
		op, described := methods[strings.ToLower(r.Method)]
		if !described || !regexp.MustCompile("^"+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "[^/]+")+"$").MatchString(r.URL.Path) {
			continue
		}
		for name := range r.URL.Query() {
			if !slices.Contains(op.Parameters, struct{ Name string }{name}) {
				broken = append(broken, "there is no parameter "+name)
			}
		}
		if schema := op.RequestBody.Content["application/json"].Schema; schema != nil {
			if err := validate(schema, data); err != nil {
				broken = append(broken, err.Error())
			}
		}
		return broken
	}
	// The description leaves out runs, artifacts, pull requests, reviews and their comments.
	if r.Method != http.MethodGet || !regexp.MustCompile(repoPath+"(pulls|actions/)").MatchString(r.URL.Path) {
		t.Errorf("%s %s is not described", r.Method, r.URL.Path)
	}
	return nil
}

func validate(schema any, data []byte) error {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	compiler.AssertFormat()
	if err := compiler.AddResource("mem:///body", schema); err != nil {
		return err
	}
	compiled, err := compiler.Compile("mem:///body")
	if err != nil {
		return err
	}
	body, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return compiled.Validate(body)
}
