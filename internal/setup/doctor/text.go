package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"proofgate/internal/finding"
)

// Text is the report for a terminal.
func (r *Report) Text() string {
	var out strings.Builder
	row := func(name, status string, details ...string) {
		for _, detail := range details {
			for line := range strings.Lines(detail) {
				fmt.Fprintf(&out, "  %-11s %-11s %s\n", finding.LogLine(name), status, finding.LogLine(strings.TrimSpace(line)))
				name, status = "", ""
			}
		}
	}
	fmt.Fprintf(&out, "proofgate %s on %s, uid %d\n", r.ToolVersion, strings.TrimSpace(r.Host.OS+"/"+r.Host.Arch+" "+r.Host.Kernel), r.Host.UID)
	if r.PolicyError != "" {
		out.WriteString("\nPolicy\n")
		row("policy", string(Broken), r.PolicyError, "the defaults are used below")
	}
	out.WriteString("\nBackends\n")
	for _, b := range r.Backends {
		row(b.Name, b.status(), b.details()...)
	}
	if len(r.Toolchains) > 0 {
		fmt.Fprintf(&out, "\nToolchains, in %s\n", r.Selected)
	}
	for _, t := range r.Toolchains {
		found := cmp.Or(t.Version, t.Program)
		if t.Version != "" && t.Program != "" {
			found += ", from " + t.Program
		}
		row(t.Name, string(t.Status), found, t.Problem)
	}
	if len(r.Apps) > 0 {
		out.WriteString("\nApplications\n")
	}
	for _, app := range r.Apps {
		if app.Error == "" {
			row(cmp.Or(app.Dir, "."), string(Works), "it starts, and any login that the policy gives succeeds")
		} else {
			row(cmp.Or(app.Dir, "."), string(Broken), app.Error, lastLines(app.Log))
		}
		if app.Block != "" {
			out.WriteString("\nWorked out for the policy:\n")
		}
		for line := range strings.Lines(app.Block) {
			fmt.Fprintf(&out, "    %s\n", finding.Printable(strings.TrimRight(line, "\n")))
		}
	}
	row("browser", "missing", r.BrowserProblem)
	return out.String() + "\n" + r.conclusion() + "\n"
}

func lastLines(log string) string {
	const shown = 10
	lines := strings.Split(strings.TrimSpace(log), "\n")
	return strings.Join(lines[max(0, len(lines)-shown):], "\n")
}

func (b Backend) status() string {
	switch {
	case !b.Works:
		return "unavailable"
	case b.Problem != "":
		return "ruled out"
	}
	return string(Works)
}

func (b Backend) details() (lines []string) {
	if b.Works {
		lines = append(lines, fmt.Sprintf("%s assurance; enforced: %s", b.Assurance, strings.Join(b.Enforced, ", ")))
	}
	if len(b.Lacks) > 0 {
		lines = append(lines, "unsupported there: "+strings.Join(b.Lacks, ", "))
	}
	if lines = append(lines, b.Problem); b.Remedy != "" {
		lines = append(lines, "remedy: "+b.Remedy)
	}
	return lines
}

func (r *Report) conclusion() string {
	switch {
	case r.PolicyError != "":
		return "No proof can run until the policy is mended."
	case r.Selected == "":
		return "No proof can run: no backend that is asked for and allowed works. Apply a remedy above."
	case r.appIsBroken():
		return "No search can end until the policy's application starts and its login succeeds."
	}
	return "Proofs run in the " + r.Selected + " backend."
}
