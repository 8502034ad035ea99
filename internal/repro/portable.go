package repro

import (
	"maps"
	"slices"
	"strings"

	"proofgate/internal/decode"
)

// PortableSchema is the value of schema in agentic-security's form.
const PortableSchema = "agentic-security/reproducer"

// nativeOnlyKeys would change what runs, so the portable form cannot just pass over them as it does over other keys.
var nativeOnlyKeys = []string{"targets", "pin", "setup", "attacks", "benign", "service", "sink", "requests", "login"}

func (r *reader) readPortable() {
	root, out := r.root, &r.out
	out.FindingID = readID(root.Get("findingId"))
	if schema := root.Get("schema"); schema.Text() != PortableSchema {
		schema.Fail("unknown schema "+decode.Quote(schema.Text()), "use "+PortableSchema+", or leave schema out for Proofgate's own form")
	}
	if version := root.Get("version").Require("add version: 1"); version.Plain() != 1.0 {
		version.Fail("only version 1 of the portable form is known", "write the reproducer as version 1")
	}
	for _, key := range nativeOnlyKeys {
		if root.Get(key).Given() {
			root.Get(key).Fail("the portable form has no such key", "remove schema, version and sources to use Proofgate's own form")
		}
	}
	out.Sources = map[string]string{}
	for name, source := range root.Get("sources").Members() {
		out.Sources[name] = source.Literal()
		source.Check(r.checkPath(name))
		source.Check(r.checkPath(out.Sources[name]))
	}
	out.Targets = slices.Compact(slices.Sorted(maps.Values(out.Sources)))
	if files, _ := root.Get("files").Plain().(map[string]any); len(files)+len(out.Sources) == 0 {
		root.Fail("the workspace would be empty", "give sources, files or both")
	}
}

// checkPath adds the portable form's reserved names to the rules for every path.
func (r *reader) checkPath(name string) error {
	first, _, _ := strings.Cut(name, "/")
	if r.out.Portable && (first == "canary" || first == "tmp" || strings.Contains("/"+name, "/__oracle_")) {
		return decode.Problem("the portable form reserves the path "+decode.Quote(name), "use one outside canary/ and tmp/, with no part that starts with __oracle_")
	}
	return checkPath(name)
}
