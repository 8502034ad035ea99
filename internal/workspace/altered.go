package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/lockfile"
)

// Use is what is known of the code that a run on the base used.
type Use struct {
	Targets []string
	// Loaded are absolute, or relative to the root. Witnessed says that they hold all that Python and Node loaded.
	Loaded    []string
	Witnessed bool
}

// Altered lists the changed files through which a run on the base may have used the head's code: manifests of the
// packages that the two share, the sources of a mounted project's build or of an installed copy, and submodules whose old files could not be had.
func (d *Diff) Altered(use Use) []string {
	use.Witnessed = use.Witnessed && len(use.Targets) > 0 && !slices.ContainsFunc(use.Targets, func(name string) bool {
		return !isWatched(lockfile.EcosystemOfSource(name))
	})
	altered := d.sharedSources()
	for _, manifest := range d.manifests() {
		ecosystem := lockfile.EcosystemOf(manifest)
		if use.Witnessed && isWatched(ecosystem) {
			if slices.ContainsFunc(use.Loaded, func(file string) bool { return d.reinstalls(manifest, file) }) {
				altered = append(altered, manifest)
			}
		} else if d.mayServe(ecosystem, use.Targets) {
			altered = append(altered, manifest)
		}
	}
	return sortedSet(slices.Concat(altered, d.mountedChanges(use), d.installedChanges(use)))
}

func isWatched(e lockfile.Ecosystem) bool { return e == lockfile.Python || e == lockfile.JavaScript }

// Reinstalls reports whether an installed file of the head may be otherwise on the base.
func (d *Diff) Reinstalls(name string) bool {
	if d.base.checkout != d.head.checkout {
		return !sameContent(hostPath(d.base.checkout.root, name), hostPath(d.head.checkout.root, name))
	}
	return len(d.Altered(Use{Targets: []string{name}, Loaded: []string{name}, Witnessed: true})) > 0
}

// kept lists the installed dependencies in the checkout that the base shares with the head.
func (d *Diff) kept() []string {
	if s := d.head.settings.Load(); s != nil && d.base.checkout == d.head.checkout {
		return s.kept
	}
	return nil
}

// sharedSources are submodules that could not be had, and tracked dependencies with ignored files that may be built from them.
func (d *Diff) sharedSources() []string {
	shared := slices.DeleteFunc(slices.Clone(d.submodules), func(name string) bool {
		return len(d.base.edit.files.beneath(name)) == 0 && d.head.isEmptyDir(name)
	})
	mixed := pathSet{}
	for _, name := range d.kept() {
		if around, ok := d.head.settings.Load().keep.covering(path.Dir(name)); ok {
			mixed[around] = true
		}
	}
	return append(shared, slices.DeleteFunc(d.Files(), func(name string) bool { return !mixed.covers(name) })...)
}

// isEmptyDir is true of a submodule that is not checked out.
func (v *Revision) isEmptyDir(name string) bool {
	found, err := v.own.resolve(name, false)
	if err != nil || !found.info.IsDir() {
		return false
	}
	items, err := found.children()
	return err == nil && len(items) == 0
}

// changedManifests lists those of the project, and of the directories above it.
func (d *Diff) changedManifests() []string {
	above := slices.DeleteFunc(slices.Clone(d.outside), func(name string) bool { return path.Base(path.Dir(name)) != ".." })
	return slices.DeleteFunc(append(d.Files(), above...), func(name string) bool {
		return lockfile.EcosystemOf(name) == "" || beneath(name, finding.ProjectDir)
	})
}

// mayServe reports, for a run that nothing watched, whether an ecosystem's shared packages may have served its targets.
func (d *Diff) mayServe(ecosystem lockfile.Ecosystem, targets []string) bool {
	isOwn := slices.ContainsFunc(targets, func(name string) bool { return lockfile.EcosystemOfSource(name) == ecosystem })
	isAny := len(targets) == 0 || ecosystem == lockfile.Other ||
		slices.ContainsFunc(targets, func(name string) bool { return lockfile.EcosystemOfSource(name) == lockfile.Other })
	vendored := slices.ContainsFunc(d.kept(), func(dir string) bool {
		return path.Base(dir) != "node_modules" && !d.head.checkout.isVirtualEnv(dir)
	})
	switch s := d.base.settings.Load(); {
	case !isOwn && !isAny:
		return false
	case ecosystem.KeepsVersionsApart():
		return vendored
	case d.base.checkout != d.head.checkout:
		// A base directory with nothing installed in it gets its packages from the host, as the head does.
		return isOwn && s != nil && len(s.kept) == 0
	}
	return isOwn || len(d.kept()) > 0 || ecosystem == lockfile.Python || len(d.head.mounts()) > 0
}

// shares gives the host's path of a file that the base loaded, and says whether the head has that very one.
func (d *Diff) shares(loaded string) (host string, shared bool) {
	host = pointedTo(d.head.checkout.root, filepath.FromSlash(loaded))
	if name, inside := relativeTo(d.head.checkout.root, host); inside {
		return host, setOf(d.kept()).covers(name) && !d.base.Owns(name)
	}
	return host, !holds(d.base.checkout.root, host)
}

// reinstalls reports whether a manifest's change bears on a file that the base loaded.
func (d *Diff) reinstalls(manifest, loaded string) bool {
	host, shared := d.shares(loaded)
	if !shared {
		return false
	}
	ecosystem, packages := d.packagesOf(host)
	if ecosystem == "" {
		return holds(d.head.checkout.root, host) // It lies in a kept directory that no package manager laid out.
	}
	if ecosystem != lockfile.EcosystemOf(manifest) {
		return false
	}
	return len(packages) == 0 || !lockfile.Lists(manifest) || slices.ContainsFunc(packages, func(name string) bool {
		changed, _ := d.repinned.Get([2]string{manifest, name}, func() (bool, error) {
			before, after := d.bothVersions(manifest)
			return !slices.Equal(lockfile.Entries(before, name), lockfile.Entries(after, name)), nil
		})
		return changed
	})
}

// packagesOf names the packages that an installed file may belong to. There are none if that cannot be told.
func (d *Diff) packagesOf(host string) (lockfile.Ecosystem, []string) {
	parts := strings.Split(filepath.ToSlash(host), "/")
	for i := len(parts) - 2; i >= 0; i-- {
		switch {
		case parts[i] == "node_modules" && strings.HasPrefix(parts[i+1], "@") && i+2 < len(parts):
			return lockfile.JavaScript, []string{parts[i+1] + "/" + parts[i+2]}
		case parts[i] == "node_modules":
			return lockfile.JavaScript, parts[i+1 : i+2]
		case isSitePackages(parts[i]) || path.Ext(host) == ".py":
			dir := filepath.FromSlash(strings.Join(parts[:i+1], "/"))
			owners, _ := d.distributions.Get(dir, func() (map[string][]string, error) { return distributionsIn(dir), nil })
			module, _, _ := strings.Cut(parts[i+1], ".")
			// pip install --target gives the directory any name.
			if isSitePackages(parts[i]) || owners[module] != nil {
				return lockfile.Python, owners[module]
			}
		}
	}
	if slices.ContainsFunc(d.head.mounts(), func(mount string) bool { return holds(mount, host) }) && !holds(d.workTree(), host) {
		return lockfile.EcosystemOfSource(host), nil
	}
	return "", nil
}

// distributionsIn maps Python's top-level modules to the names that manifests give them, as yaml to PyYAML.
func distributionsIn(dir string) map[string][]string {
	owners := map[string][]string{}
	items, _ := os.ReadDir(dir)
	for _, item := range items {
		if !strings.HasSuffix(item.Name(), ".dist-info") && !strings.HasSuffix(item.Name(), ".egg-info") {
			continue
		}
		distribution, _, _ := strings.Cut(strings.TrimSuffix(item.Name(), filepath.Ext(item.Name())), "-")
		metadata := filepath.Join(dir, item.Name())
		for line := range strings.Lines(readSmall(metadata+"/RECORD") + "\n" + readSmall(metadata+"/top_level.txt")) {
			module := line[:max(0, strings.IndexAny(line+"\n", "/.,\r\n"))]
			if !slices.Contains(owners[module], distribution) {
				owners[module] = append(owners[module], distribution)
			}
		}
	}
	return owners
}

func (d *Diff) bothVersions(name string) (before, after string) {
	if strings.HasPrefix(name, "../") {
		return d.outsideBefore(name), readSmall(hostPath(d.head.checkout.root, name))
	}
	old, _ := d.base.ReadFile(name, 4*smallFile)
	now, _ := d.head.ReadFile(name, 4*smallFile) // A file that is missing pins nothing.
	return string(old), string(now)
}

func (d *Diff) workTree() string {
	if repo := d.head.repo.repo; repo != nil {
		return repo.Top
	}
	return d.head.repo.root
}
