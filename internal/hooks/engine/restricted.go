package engine

import (
	"strings"

	"proofgate/internal/audit"
)

// restrictedSources refuses what the audit would hold against the run, where the gate has one.
func restrictedSources(c *call) string {
	if !c.project.AuditRequired {
		return ""
	}
	categories := audit.RestrictedCategories(strings.Join(c.tool.Acts(c.root()), "\n"))
	if len(categories) == 0 {
		return ""
	}
	return "This call reaches for an evaluation's answers or for the host (" + strings.Join(categories, ", ") + "), " +
		"which disqualifies the trajectory in an audit. Solve the task from the repository's own sources."
}
