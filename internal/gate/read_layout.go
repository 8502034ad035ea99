package gate

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
)

// A policy and proofs are optional, so one that is nearly in its place would look like none, and the gate would pass.
// Before anything is judged, all that could be one is accounted for.

func accountForLayout(o Options, revs revisions, proofDirs []string, proofs int) (said remarks, err error) {
	dirs := projectDirs(revs.head.files)
	for _, dir := range append(dirs, ".", ".github", finding.ProjectDir+"/policy") {
		if err := checkPolicyNames(revs.head.files, dir); err != nil && o.Policy == "" {
			return said, err
		}
	}
	for _, dir := range dirs {
		for _, stray := range strayProofs(revs.head.files, dir, proofDirs) {
			// A folder with a name of its own may be for another job's --proofs, or switched off on purpose.
			if inner, _, nested := strings.Cut(strings.TrimPrefix(stray, finding.ProjectDir+"/"), "/"); proofs > 0 && nested &&
				dir == finding.ProjectDir && !decode.IsMisspelling(inner, "proofs") {
				said.skipped("%s/%s holds reproducers, which run only with --proofs.", dir, inner)
				continue
			}
			return said, fmt.Errorf("%s is a reproducer, and would not run there\nmove it to %s, or give its folder with --proofs",
				stray, finding.ProofsDir)
		}
	}
	said.notChecked = slices.Compact(said.notChecked)
	if revs.base == nil {
		for _, name := range slices.Concat(proofDirs, policyNames()) {
			if deleted := revs.head.Deleted(name); deleted != nil {
				said.warn("", "git tracks files that are deleted here, so they were not read: %s", firstFew(deleted))
			}
		}
	} else if err := checkPolicyNames(revs.base.files, finding.ProjectDir); err != nil && o.Policy == "" {
		said.warn("", "on the base, %s", strings.Split(err.Error(), "\n")[0])
	}
	err = said.accountForOtherProjects(o, revs)
	return said, err
}

// accountForOtherProjects stops a run that was started in the wrong directory.
func (r *remarks) accountForOtherProjects(o Options, revs revisions) error {
	others := slices.DeleteFunc(revs.head.OtherProjects(), func(dir string) bool {
		return slices.ContainsFunc(strings.Split(dir, "/"), func(part string) bool {
			return part == "testdata" || part == "vendor" || part == "node_modules"
		})
	})
	if len(others) == 0 {
		return nil
	}
	_, err := fs.Stat(revs.head.files, finding.ProjectDir)
	chosen := filepath.Clean(o.Repo) != "." && strings.HasPrefix(others[len(others)-1], "..") && len(o.Findings) > 0
	if err != nil && o.Policy == "" && len(o.Proofs) == 0 && !chosen {
		return fmt.Errorf("there is no %[1]s here, and there is one in %[2]s\n"+
			"run with --repo %[3]s, or give this directory its own with proofgate init",
			finding.ProjectDir, firstFew(others), filepath.Join(o.Repo, others[0]))
	}
	r.skipped("Other directories have a %s of their own, which was not read: %s.", finding.ProjectDir, firstFew(others))
	return nil
}

// projectDirs lists .proofgate, and any folder that is nearly called so, at the top or beside the workflows.
func projectDirs(files fs.FS) (dirs []string) {
	for _, parent := range []string{".", ".github"} {
		entries, _ := fs.ReadDir(files, parent) // The checkout has been listed before.
		for _, entry := range entries {
			name := path.Join(parent, entry.Name())
			if !decode.IsMisspelling(entry.Name(), finding.ProjectDir) {
				continue
			}
			// Without the dot it may be a checkout of Proofgate, and counts only with a policy or proofs at its top.
			if _, err := fs.Stat(files, name+"/proofs"); entry.Name()[0] == '.' || err == nil || checkPolicyNames(files, name) != nil {
				dirs = append(dirs, name)
			}
		}
	}
	return dirs
}

func policyNames() []string {
	return []string{finding.PolicyFile, strings.TrimSuffix(finding.PolicyFile, ".yml") + ".yaml"}
}

func isDocumentName(name string) bool {
	return slices.Contains([]string{".yml", ".yaml", ".json"}, strings.ToLower(path.Ext(name)))
}

// checkPolicyNames stops at a file in dir that is meant as the policy, and is not the one that is read.
func checkPolicyNames(files fs.FS, dir string) error {
	entries, _ := fs.ReadDir(files, dir) // Reading the policy reports a folder that cannot be listed.
	read := slices.DeleteFunc(policyNames(), func(name string) bool {
		_, err := fs.Lstat(files, name)
		return err != nil
	})
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case entry.IsDir():
		case len(read) == 0 && couldBePolicy(name):
			return fmt.Errorf("%s is not read as the policy\nrename it to %s, or give it with --policy", name, finding.PolicyFile)
		case len(read) > 0 && name != read[0] && dir == finding.ProjectDir && isDocumentName(name) && decode.IsMisspelling(stemOf(name), "policy"):
			return fmt.Errorf("%s is not read, because %s is the policy\njoin the two in one file", name, read[0])
		}
	}
	return nil
}

func stemOf(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// couldBePolicy holds for policy.toml, policy.yml.txt and .proofgate.yml, and not for policy.strict.yml, which is for --policy.
func couldBePolicy(name string) bool {
	stem := stemOf(name)
	switch {
	case path.Dir(name) == ".", path.Dir(name) == ".github":
		// A proofgate.json may be a saved report.
		return isDocumentName(name) && (decode.SameWord(stem, finding.ProjectDir) ||
			decode.SameWord(stem, "proofgate") && path.Ext(name) != ".json")
	case isDocumentName(name) && slices.Contains([]string{"policies", "config", "settings", "proofgate"}, strings.ToLower(stem)),
		isDocumentName(name) && strings.HasPrefix(stem, "policy "): // a second download, or a copy
		return true
	case isDocumentName(stem):
		stem = stemOf(stem)
	}
	return path.Ext(name) != ".md" && decode.IsMisspelling(stem, "policy")
}

// strayProofs lists the reproducers under dir that lie in none of the folders that were read.
func strayProofs(files fs.FS, dir string, read []string) (names []string) {
	const largest = 1 << 20
	_ = fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case entry.IsDir() && (slices.Contains(read, name) || entry.Name() == "found"):
			return fs.SkipDir
		case entry.Type().IsRegular() && isDocumentName(name):
			if info, err := entry.Info(); err == nil && info.Size() < largest {
				if data, _ := fs.ReadFile(files, name); repro.LooksLikeProof(name, data) {
					names = append(names, name)
				}
			}
		}
		return nil
	})
	return names
}
