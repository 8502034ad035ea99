package scan

import (
	"strings"
	"testing"
)

func TestScannedTextIsNoPlaceholderOrLinkInSARIF(t *testing.T) {
	var written strings.Builder
	result := Result{Findings: []Finding{{PatternID: "rule", Description: "Match", Match: "${0}[a](b)"}}}
	if err := result.WriteSARIF(&written, ""); err != nil || !strings.Contains(written.String(), `Match: ${{0}}\\[a\\](b)`) {
		t.Errorf("%v\n%s", err, &written)
	}
}
