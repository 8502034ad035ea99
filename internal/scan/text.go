package scan

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"proofgate/internal/finding"
)

// WriteText lists the findings for a terminal, worst first, and ends with the verdict.
func (r Result) WriteText(w io.Writer, color bool) error {
	// Findings below high decide nothing, so only so many are listed.
	const maxMinor = 50
	out := bufio.NewWriter(w)
	minor := 0
	for _, found := range worstFirst(r.Findings) {
		if !found.Severity.AtLeast(high) {
			if minor++; minor > maxMinor {
				continue
			}
		}
		where := found.File
		if found.Line > 0 {
			where += fmt.Sprintf(":%d", found.Line)
		}
		fmt.Fprintf(out, "%s %s  %s: %s\n", paint(fmt.Sprintf("%-8s", found.Severity), found.Severity, color), finding.LogLine(where), found.PatternID, finding.LogLine(found.Description))
		fmt.Fprintf(out, "         | %s\n", finding.LogLine(found.Match))
	}
	if minor > maxMinor {
		fmt.Fprintf(out, "and %d more below high; --json lists them\n", minor-maxMinor)
	}
	if len(r.Findings) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "verdict: %s (%s)\n", r.Verdict, tally(r.Findings))
	fmt.Fprintf(out, "scanned: %s, %s profile, %s trust\n", finding.LogLine(r.Name), r.Provenance.Profile, r.Trust)
	if len(r.Provenance.Excluded) > 0 {
		fmt.Fprintf(out, "not scanned: %s\n", finding.LogLine(strings.Join(r.Provenance.Excluded, ", ")))
	}
	fmt.Fprintln(out, r.advice())
	return out.Flush()
}

func (r Result) advice() string {
	decide := func(force bool) Decision { return Decide(r.Provenance.Profile, r.Trust, r.Verdict, force) }
	switch {
	case r.Decision == Allow && decide(false) != Allow:
		return "allowed by --force"
	case r.Decision == Allow:
		return "allowed; a static scan does not replace a sandbox"
	case r.Decision == Ask:
		return "blocked unless you accept it: read the findings, then confirm or pass --force"
	case decide(true) == Allow:
		return "blocked: read the findings, and pass --force to accept them"
	}
	return "blocked: remove what the critical findings show; --force does not lift this"
}

func paint(text string, severity finding.Severity, color bool) string {
	switch {
	case color && severity == critical:
		return "\x1b[1;31m" + text + "\x1b[0m"
	case color && severity == high:
		return "\x1b[1;33m" + text + "\x1b[0m"
	}
	return text
}
