package gate

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/link"
	"proofgate/internal/lockfile"
	"proofgate/internal/place"
	"proofgate/internal/policy"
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

const unreadCode = "there is code to check that no scanner can have read here: %s"

// accountForAbsences treats code that is not here as a gap in the scan, which cannot have read it. A submodule is
// another repository's code, and most checkouts leave it empty, so it is a gap only where the change moves it.
func accountForAbsences(ctx context.Context, o Options, revs revisions, searches bool) (said remarks) {
	absences, scanned := revs.head.Absences(), len(o.Findings) > 0 || searches
	if scanned && revs.base != nil {
		said = standIns(revs)
	}
	if len(absences) == 0 {
		return said
	}
	var texts, suspects []string
	for _, absence := range absences {
		texts = append(texts, absence.Path+" "+absence.Cause)
		if revs.base == nil && !absence.Submodule {
			suspects = append(suspects, revs.head.TrackedIn(absence.Path)...)
		}
	}
	said.skipped("This checkout lacks part of the repository: %s.", firstFew(texts))
	if !scanned {
		return said
	}
	if revs.base != nil {
		// To the diff, all that a sparse checkout leaves out looks removed.
		var known bool
		if suspects, known = revs.repo.ChangedSince(ctx, revs.baseID()); !known || revs.patched {
			suspects = revs.diff.Files()
		}
	}
	for _, absence := range absences {
		if absence.Submodule && (slices.Contains(suspects, absence.Path) || revs.byRef && revs.diff.Changed(absence.Path)) {
			said.object(policy.Objection{Rule: evidence.RuleInconclusive, ID: absence.Path,
				Message: "the change moves code that no scanner can have read here: " + absence.OneLine()})
		}
	}
	if absence, found := firstAbsent(absences, slices.DeleteFunc(suspects, func(name string) bool { return !isCode(name) })); found {
		said.undecided(unreadCode, absence.OneLine())
	}
	return said
}

// standIns objects to the first source file in whose place there is only an LFS pointer, or a link to nothing.
func standIns(revs revisions) (said remarks) {
	const longestPointer = 1024
	files := revs.head.files
	for _, name := range slices.DeleteFunc(revs.diff.Files(), func(name string) bool { return !isCode(name) }) {
		var cause error
		if info, err := fs.Lstat(files, name); err != nil || info.Size() > longestPointer {
			continue
		} else if info.Mode().IsRegular() {
			data, _ := fs.ReadFile(files, name) // The scanner reports a file that it cannot read.
			cause = decode.CheckFetched(name, data)
		} else if !revs.patched {
			cause = revs.head.Lacks(name)
		}
		if cause != nil {
			said.undecided(unreadCode, strings.ReplaceAll(cause.Error(), "\n", "; "))
			break
		}
	}
	return said
}

func isCode(name string) bool {
	return place.LanguageOf(name) != "" || lockfile.EcosystemOfSource(name) != lockfile.Other ||
		lockfile.EcosystemOf(name) != "" || slices.Contains([]string{".sh", ".bash", ".ps1", ".pl", ".lua", ".tf"}, path.Ext(name))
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
		said.undecided("a reproducer's target cannot be read: %s", absence.OneLine())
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
