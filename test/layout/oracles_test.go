package layout_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/oracle"
	"proofgate/internal/testkit"
)

// Whoever writes a reproducer must choose its oracle. All other code goes by the oracle's row.
func TestOnlyWritersOfReproducersNameAnOracle(t *testing.T) {
	root := testkit.ProjectRoot()
	writers := []string{"internal/payload", "internal/setup/draft", "internal/hermaguard"}
	listing := testkit.Run(t, root, "go", "list", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./internal/...")
	seen := false
	for file := range strings.FieldsSeq(listing) {
		name, _ := filepath.Rel(root, file)
		source := strings.ToLower(read(t, name))
		for _, kind := range oracle.Types() {
			names := strings.Contains(source, "oracle."+strings.ReplaceAll(string(kind), "_", ""))
			if seen = seen || names; names && !slices.Contains(writers, filepath.Dir(name)) {
				t.Errorf("%s names the oracle %s; add what it needs to the oracle's row", name, kind)
			}
		}
	}
	if !seen {
		t.Error("the check does not notice that internal/payload names oracles")
	}
}
