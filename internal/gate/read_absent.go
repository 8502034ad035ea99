package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/link"
	"proofgate/internal/place"
	"proofgate/internal/workspace"
)

// What git tracks and this checkout lacks looks like nothing at all: no policy, no proof, code that was removed.

// checkPresent stops at a policy or proofs that a revision has, and this checkout does not.
func checkPresent(revs revisions, names []string) error {
	for _, name := range names {
		if err := revs.head.Lacks(name); err != nil {
			return err
		}
		if revs.base == nil {
			continue
		}
		if err := revs.base.Lacks(name); err != nil {
			return fmt.Errorf("on the base, %w", err)
		}
	}
	return nil
}

// accountForAbsences treats changed code that is not here as a gap in the scan, which cannot have read it.
func accountForAbsences(ctx context.Context, o Options, revs revisions) (said remarks) {
	absences := revs.head.Absences()
	if len(absences) == 0 {
		return said
	}
	var texts []string
	for _, absence := range absences {
		texts = append(texts, absence.Path+" "+absence.Cause)
	}
	said.skipped("This checkout lacks part of the repository: %s.", firstFew(texts))
	if len(o.Findings) == 0 || !revs.byRef {
		return said
	}
	changed, _ := revs.repo.ChangedSince(ctx, revs.baseID()) // The base has been read before.
	changed = slices.DeleteFunc(changed, func(name string) bool { return place.LanguageOf(name) == "" })
	if absence, found := firstAbsent(absences, changed); found {
		said.undecided("the change edits code that no scanner can have read here: %s %s; %s",
			absence.Path, absence.Cause, absence.Remedy)
	}
	return said
}

// targetsOutOfSight keeps a proof from retiring with code that is only not here.
func targetsOutOfSight(revs revisions, plan link.Plan) (said remarks) {
	var targets []string
	for _, c := range plan.Cases {
		for _, v := range c.Versions() {
			targets = append(targets, v.Targets...)
		}
	}
	if absence, found := firstAbsent(revs.head.Absences(), targets); found {
		said.undecided("a reproducer's target cannot be read: %s %s; %s", absence.Path, absence.Cause, absence.Remedy)
	}
	return said
}

// firstAbsent finds an absence that is one of the paths, or holds one.
func firstAbsent(absences []workspace.Absence, names []string) (workspace.Absence, bool) {
	byPath := map[string]workspace.Absence{}
	for _, absence := range absences {
		byPath[absence.Path] = absence
	}
	for _, name := range names {
		for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
			if absence, found := byPath[name[:end]]; found {
				return absence, true
			}
		}
	}
	return workspace.Absence{}, false
}
