package ingest

import (
	"fmt"
	"slices"

	"proofgate/internal/finding"
)

// Restore undoes what a change to a committed findings file takes from its findings: severity, classes, and being
// live. It returns the ids of those, and the base's findings that the head no longer lists.
func Restore(head, base []File) (files []File, weakened []string, dropped []finding.Finding) {
	onHead := map[string]bool{}
	for _, file := range head {
		for _, f := range slices.Concat(file.Findings, file.Suppressed) {
			onHead[f.ID] = true
		}
	}
	earlier, matched := map[string]*finding.Finding{}, map[string]bool{}
	wasLive := Merge(base)
	for i, f := range wasLive {
		earlier["id "+f.ID] = &wasLive[i]
		if !onHead[f.ID] {
			for _, key := range likenesses(f) {
				earlier[key] = &wasLive[i]
			}
		}
	}
	before := func(f finding.Finding) *finding.Finding {
		for _, key := range append([]string{"id " + f.ID}, likenesses(f)...) {
			if was := earlier[key]; was != nil {
				matched[was.ID] = true
				return was
			}
		}
		return nil
	}
	strongest := map[string]finding.Finding{}
	for _, f := range Merge(head) {
		strongest[f.ID] = f
	}
	for _, file := range head {
		file.Findings = slices.Clone(file.Findings)
		file.Suppressed = slices.DeleteFunc(slices.Clone(file.Suppressed), func(f finding.Finding) bool {
			revived := earlier["id "+f.ID] != nil && strongest[f.ID].ID == ""
			if revived {
				file.Findings, weakened = append(file.Findings, f), append(weakened, f.ID)
			}
			return revived
		})
		for i := range file.Findings {
			f := &file.Findings[i]
			was, now := before(*f), strongest[f.ID]
			if was == nil || !isWeaker(now, *was) {
				continue
			}
			f.Severity, f.Classes = finding.Higher(f.Severity, was.Severity), finding.MergeClasses(f.Classes, was.Classes)
			weakened = append(weakened, f.ID)
		}
		files = append(files, file)
	}
	slices.Sort(weakened)
	gone := slices.DeleteFunc(wasLive, func(f finding.Finding) bool { return matched[f.ID] || onHead[f.ID] })
	return files, slices.Compact(weakened), gone
}

func isWeaker(now, was finding.Finding) bool {
	return !now.Severity.AtLeast(was.Severity) || len(finding.MergeClasses(now.Classes, was.Classes)) > len(now.Classes)
}

// likenesses are what a finding keeps when its id changes, as one that is made from its code does with an edit.
func likenesses(f finding.Finding) []string {
	return []string{fmt.Sprintf("place %q %q %d", f.File, f.Rule, f.Line), fmt.Sprintf("title %q %q %q", f.File, f.Rule, f.Title)}
}
