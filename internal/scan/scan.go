// Package scan checks an untrusted skill, plugin or reproducer without executing any of it.
//
// Rules are data (rules_*.go). One pass over each line finds the rules' literal words
// (prefilter.go), a rule's pattern is tried only where one of its words starts (matcher.go),
// and the profile then decides how much the match weighs in that place (profile.go).
package scan

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"proofgate/internal/finding"
)

// Profile is the kind of thing that is scanned.
type Profile string

// The profiles.
const (
	Skill      Profile = "skill"
	Plugin     Profile = "plugin"
	Reproducer Profile = "reproducer"
)

// ParseProfile checks a profile's name.
func ParseProfile(name string) (Profile, error) {
	switch profile := Profile(name); profile {
	case Skill, Plugin, Reproducer:
		return profile, nil
	}
	return "", fmt.Errorf("%q is not a profile: use skill, plugin or reproducer", name)
}

// ProfileFor is Skill for a directory with a SKILL.md at its root, else Plugin.
// No other file counts, since adding one would then buy a skill the milder profile.
func ProfileFor(fsys fs.FS) Profile {
	for _, name := range []string{"SKILL.md", "skill.md"} {
		if _, err := fs.Lstat(fsys, name); err == nil {
			return Skill
		}
	}
	return Plugin
}

// Finding is one rule's match on one line, or a fault in the structure, whose Line is 0.
type Finding struct {
	PatternID string           `json:"pattern_id"`
	Severity  finding.Severity `json:"severity"`
	Category  string           `json:"category"`
	// File has forward slashes and is relative to what was scanned. It is "." for the whole of it.
	File string `json:"file"`
	Line int    `json:"line"`
	// Match is at most 120 characters of the line, with secrets masked.
	Match       string `json:"match"`
	Description string `json:"description"`
}

// HarmsUnrun reports whether the text does its harm by being read, wherever it stands: a prompt or a key.
func (f Finding) HarmsUnrun() bool {
	return f.Category == injection || f.Category == credentialExposure
}

// Sort orders findings by file, line and rule, and keeps the worst of one rule's on one line.
func Sort(findings []Finding) []Finding {
	byPlace := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.PatternID, b.PatternID),
			cmp.Compare(a.Description, b.Description))
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(byPlace(a, b), b.Severity.Rank()-a.Severity.Rank())
	})
	return slices.CompactFunc(findings, func(a, b Finding) bool { return byPlace(a, b) == 0 })
}

// Part is one decoded piece of a reproducer: a file, a command line, its environment or an attack.
type Part struct {
	// Name becomes the findings' File. Its extension tells the language.
	Name   string
	Data   []byte
	Attack bool
}

// Parts scans a reproducer, with its placeholders unfilled.
func Parts(parts []Part) []Finding {
	var findings []Finding
	var total int64
	for _, part := range parts {
		size := int64(len(part.Data))
		total += size
		next := file{name: part.Name, size: size, content: string(part.Data), attack: part.Attack}
		findings = append(findings, next.scan(context.Background(), Reproducer)...)
	}
	return Sort(append(findings, checkTotals(Reproducer, len(parts), total)...))
}
