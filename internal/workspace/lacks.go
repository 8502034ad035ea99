package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// Absence is a path that belongs to the repository, and whose content this checkout does not have.
type Absence struct {
	Path, Cause, Remedy string
	Submodule           bool
}

func (a Absence) Error() string { return fmt.Sprintf("%s %s\n%s", a.Path, a.Cause, a.Remedy) }

// OneLine is the error as part of a sentence.
func (a Absence) OneLine() string { return strings.ReplaceAll(a.Error(), "\n", "; ") }

// Absences lists what a sparse checkout, an empty submodule or an unreadable folder keeps out of sight.
func (v *Revision) Absences() (all []Absence) {
	c := v.checkout
	for _, p := range c.parts {
		index, _ := p.index() // Listing the files reports an index that cannot be read.
		for _, file := range index {
			switch name := p.at + file.path; {
			case file.mode == modeSubmodule:
				if items, _ := readDir(hostPath(c.root, name)); len(items) == 0 {
					all = append(all, Absence{name, "is a submodule that is not checked out",
						"run git submodule update --init, or give actions/checkout submodules: true", true})
				}
			case file.id == "" && !exists(hostPath(c.root, name)):
				all = append(all, Absence{name, "is tracked, but the sparse checkout leaves it out",
					"add it with git sparse-checkout add", false})
			}
		}
	}
	for _, dir := range c.unreadable {
		all = append(all, Absence{dir, "is a folder that cannot be read", "check its permissions", false})
	}
	return all
}

// Absent lists the paths of Absences.
func (v *Revision) Absent() (names []string) {
	for _, absence := range v.Absences() {
		names = append(names, absence.Path)
	}
	return names
}

// Lacks says why something that the revision has at, above or beneath a path cannot be read here.
// Without it, that would look like a path with nothing in it.
func (v *Revision) Lacks(name string) error {
	overlaps := func(other string) bool { return other == name || beneath(other, name) || beneath(name, other) }
	if v.edit != nil && v.ID != "" {
		if at := slices.IndexFunc(v.edit.submodules, overlaps); at >= 0 {
			return Absence{v.edit.submodules[at], "is a submodule whose files at commit " + v.ID + " are not here",
				"fetch its history, or check the base out with its submodules and give --base-dir", true}
		}
		return nil
	}
	for _, absence := range v.Absences() {
		if overlaps(absence.Path) {
			return absence
		}
	}
	for part := range lineage(name) {
		host := hostPath(v.checkout.root, part)
		if _, err := os.Stat(host); errors.Is(err, fs.ErrNotExist) && exists(host) {
			return Absence{part, "is a link that leads nowhere", "put what it points to in place, or remove it", false}
		}
	}
	return nil
}

// TrackedIn lists the files that git tracks at or beneath a path.
func (v *Revision) TrackedIn(name string) (names []string) {
	p := v.checkout.partOf(name)
	index, _ := p.index() // Listing the files reports an index that cannot be read.
	for _, file := range append(listing{index.find(name[len(p.at):])}, index.beneath(name[len(p.at):])...) {
		if file.path != "" {
			names = append(names, p.at+file.path)
		}
	}
	return names
}

// Deleted lists the files at or beneath a path that git tracks, and that were removed from the disk.
func (v *Revision) Deleted(name string) (names []string) {
	index, _ := v.checkout.parts[0].index()
	for _, file := range append(listing{index.find(name)}, index.beneath(name)...) {
		info, err := os.Lstat(hostPath(v.checkout.root, file.path))
		if file.id != "" && (err != nil || info.IsDir() && file.mode != modeSubmodule) {
			names = append(names, file.path)
		}
	}
	return names
}

// OtherProjects lists the directories that have a policy or proofs of their own: those above this one in
// its git work tree, as "..", and those inside it.
func (v *Revision) OtherProjects() (dirs []string) {
	for up := range strings.Count(v.repo.Prefix(), "/") {
		dir := strings.TrimSuffix(strings.Repeat("../", up+1), "/")
		if exists(filepath.Join(v.checkout.root, dir, finding.ProofsDir)) || exists(filepath.Join(v.checkout.root, dir, finding.PolicyFile)) {
			dirs = append(dirs, dir)
		}
	}
	for _, name := range v.checkout.parts[0].files {
		dir, rest, found := strings.Cut(name, "/"+finding.ProjectDir+"/")
		if found && (strings.HasPrefix(rest, "proofs/") || strings.HasPrefix(rest, "policy.")) {
			dirs = append(dirs, dir)
		}
	}
	return sortedSet(dirs)
}
