package ingest

import (
	"fmt"
	"path"
	"strings"

	"proofgate/internal/finding"
)

// Index finds the finding that a reproducer links to.
type Index struct {
	findings []finding.Finding
	byID     map[string]int
	// byFile has every finding under "" as well.
	byFile map[string][]int
}

// NewIndex indexes findings. Its answers are positions in that slice.
func NewIndex(findings []finding.Finding) *Index {
	x := &Index{findings: findings, byID: make(map[string]int, len(findings)), byFile: map[string][]int{}}
	for i, f := range findings {
		if _, taken := x.byID[f.ID]; !taken {
			x.byID[f.ID] = i
		}
		if x.byFile[""] = append(x.byFile[""], i); f.File != "" {
			x.byFile[f.File] = append(x.byFile[f.File], i)
		}
	}
	return x
}

// ByID finds the finding with exactly this id.
func (x *Index) ByID(id string) (int, bool) {
	i, found := x.byID[id]
	return i, found
}

// Fitting lists the findings with this rule in this file; either may be "".
func (x *Index) Fitting(rule, file string) []int {
	if rule == "" && file == "" {
		return nil
	}
	inFile := x.inFile(file)
	fitting := x.filter(inFile, func(f *finding.Finding) bool { return rule == "" || strings.EqualFold(f.Rule, rule) })
	if fitting == nil {
		// Semgrep puts the path of its configuration before a rule's id.
		fitting = x.filter(inFile, func(f *finding.Finding) bool { return strings.HasSuffix(f.Rule, "."+lastingRule(rule)) })
	}
	return fitting
}

// Choose takes the one of some findings that is meant. It is -1 if there is none.
//
// The line only chooses among several, so a match survives lines moving. If it then names none of them exactly,
// that is an error: the nearest need not be the one that the proof is about.
func (x *Index) Choose(fitting []int, line int) (index int, err error) {
	if onLine := x.filter(fitting, func(f *finding.Finding) bool { return line > 0 && f.Line == line }); onLine != nil {
		fitting = onLine
	}
	switch len(fitting) {
	case 0:
		return -1, nil
	case 1:
		return fitting[0], nil
	}
	return -1, x.ambiguous(fitting)
}

func (x *Index) inFile(file string) []int {
	if file == "" {
		return x.byFile[""]
	}
	file = path.Clean(strings.ReplaceAll(file, `\`, "/"))
	if x.byFile[file] != nil || !isAbsolute(file) {
		return x.byFile[file]
	}
	for tail := range tails(file) {
		if x.byFile[tail] != nil {
			return x.byFile[tail]
		}
	}
	return nil
}

func (x *Index) filter(positions []int, keep func(*finding.Finding) bool) []int {
	var kept []int
	for _, i := range positions {
		if keep(&x.findings[i]) {
			kept = append(kept, i)
		}
	}
	return kept
}

func (x *Index) ambiguous(positions []int) error {
	const listed = 10
	var names []string
	for _, i := range positions[:min(len(positions), listed)] {
		f := x.findings[i]
		names = append(names, finding.Printable(fmt.Sprintf("%s (%s:%d)", f.ID, f.File, f.Line)))
	}
	if more := len(positions) - listed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("match fits %d findings: %s; replace match with the findingId of the one that is meant", len(positions), strings.Join(names, ", "))
}
