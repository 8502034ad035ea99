package ingest

import (
	"cmp"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

// Labelled is a finding of a hermaguard report, with the verdict that the report claims for it.
type Labelled struct {
	finding.Finding
	// Label is MISSING where the report has none.
	Label string
}

// ReadLabels is for check-report alone. The gate never reads a verdict.
func ReadLabels(name string, data []byte) ([]Labelled, error) {
	document, err := decode.Parse(name, data)
	if err != nil {
		return nil, err
	}
	var all []Labelled
	for _, item := range document.Get("findings").Require(`give a report with a "findings" list`).Items() {
		if !item.IsMap() {
			item.Fail("this is not a finding", "write a map with id, classes and verification")
		}
		all = append(all, Labelled{
			Finding: finding.Finding{ID: cmp.Or(item.Get("id").Word(), "?"), Classes: readClasses(item)},
			Label:   cmp.Or(item.Get("verification").Get("verdict").Word(), "MISSING"),
		})
	}
	return all, document.Err()
}
