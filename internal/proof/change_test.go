package proof

import (
	"testing"

	"proofgate/internal/finding"
)

func TestWhichCrashesAreInOneFunction(t *testing.T) {
	for _, c := range []struct {
		base, head, headFile string
		want                 bool
	}{
		{"app.header", "app.header", "a.go", true},
		{"app.header", "app.header.func1", "a.go", true},
		{"app.header", "label.header", "b.go", true},
		{"app.header.func1", "app.footer.func1", "a.go", false},
		{"app.(*Header).Parse", "app.(*Footer).Parse", "a.go", false},
	} {
		base, head := finding.Frame{File: "a.go", Function: c.base}, finding.Frame{File: c.headFile, Function: c.head}
		if got := sameName(head, base); got != c.want {
			t.Errorf("%s and %s: got %v", c.base, c.head, got)
		}
	}
}
