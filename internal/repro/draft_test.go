package repro

import (
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
)

func TestADraftIsReadBackAsItWasMeant(t *testing.T) {
	d := DraftOf(finding.Finding{ID: "007", Title: "a: b", Severity: finding.Low, File: "a.py", Line: 3}, finding.Place{Function: "get(/a)"})
	d.Comments, d.Oracle = []string{"two\nlines"}, oracle.Spec{Type: oracle.OutboundCallback}
	d.Attacks = []DraftInput{"{{CALLBACK_URL}}", "\n\t'\" #", "null", "1e3", "no", "\xff\x00", "\u0085\x7f😀", " ", "<<"}
	d.Run, d.Files = []string{"cat", "a", "{{INPUT_FILE}}"}, map[string]string{"a": "  x \n\n\ty\n"}
	entry := Parse("a.yml", d.YAML(), nil)
	if entry.Err != nil {
		t.Fatalf("%v\n%s", entry.Err, d.YAML())
	}
	r := entry.Reproducer
	for i, attack := range d.Attacks {
		if got := string(r.Attacks[i].Data); got != string(attack) {
			t.Errorf("%q was read as %q", attack, got)
		}
	}
	if r.Finding.ID != "007" || r.Finding.Severity != "" || r.Function != "get(/a)" || !r.Callback || string(r.Files["a"]) != d.Files["a"] {
		t.Errorf("got %+v from\n%s", r, d.YAML())
	}
}
