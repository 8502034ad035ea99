package audit

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	policySchema    = "benchmark_integrity_policy_v0"
	maxMarkers      = 32
	maxMarkerLength = 240
)

type policy struct {
	id      string
	markers []marker
}

// readPolicy adds a policy's markers to the defaults. Null is the default policy.
func readPolicy(root value) (policy, error) {
	result := policy{"default", defaultMarkers()}
	if root.isNull() {
		return result, nil
	}
	if root.get("schema_version").text() != policySchema {
		return policy{}, policyError("schema_mismatch", root, "set schema_version to %q", policySchema)
	}
	if result.id = root.get("policy_id").text(); trim(result.id) == "" {
		return policy{}, policyError("id_missing", root, "set policy_id to a name")
	}
	table := root.get("denied_argument_markers")
	if !table.isNull() && !table.isObject() {
		return policy{}, policyError("markers_invalid", table, "denied_argument_markers must be an object from categories to arrays")
	}
	var seen categorySet
	names := (^categorySet(0)).names()
	for key := range table.members() {
		index := slices.Index(names, key.text())
		if index < 0 {
			return policy{}, policyError("category_unknown", key, "unknown category; use one of %s", strings.Join(names, ", "))
		}
		c := category(index)
		if seen.has(c) {
			continue
		}
		seen.add(c)
		markers, err := readMarkers(c, table.get(c.String()))
		if err != nil {
			return policy{}, err
		}
		result.markers = append(result.markers, markers...)
	}
	return result, nil
}

func readMarkers(c category, list value) ([]marker, error) {
	var items []value
	for item := range list.items() {
		if items = append(items, item); len(items) > maxMarkers {
			break
		}
	}
	if !list.isArray() || len(items) > maxMarkers {
		return nil, policyError("marker_list_invalid", list, "%s must be an array of at most %d markers", c, maxMarkers)
	}
	var markers []marker
	for i, item := range items {
		text := recase(newLowering(), nil, []byte(trim(item.text())))
		if len(text) == 0 || utf8.RuneCount(text) > maxMarkerLength {
			return nil, policyError("marker_invalid", item, "marker %d of %s must be text of 1 to %d characters", i+1, c, maxMarkerLength)
		}
		markers = append(markers, newMarker(c, string(text)))
	}
	return markers, nil
}

func policyError(code string, at value, format string, args ...any) error {
	line := strings.Count(at.doc.text[:at.start], "\n") + 1
	return newError("policy_"+code, "the policy, line %d: "+format, append([]any{line}, args...)...)
}
