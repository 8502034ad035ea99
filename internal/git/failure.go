package git

import (
	"fmt"
	"strings"

	"proofgate/internal/finding"
)

// failure is what git said, on one line.
type failure struct {
	command, stderr string
	cause           error
}

func (e *failure) Error() string {
	const longest = 600
	said := strings.ReplaceAll(strings.TrimSpace(e.stderr), "\n", "; ")
	said = strings.NewReplacer("git "+e.command+": ", "", "error: ", "", "fatal: ", "").Replace(said)
	if said == "" {
		said = e.cause.Error()
	}
	return fmt.Sprintf("git %s: %s", e.command, finding.Clip(finding.Printable(said), longest))
}

func (e *failure) Unwrap() error { return e.cause }
