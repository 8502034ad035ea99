package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/concurrent"
)

// keepPatterns are the globs of workspace.keep.
type keepPatterns struct {
	whole []string
	// leading match the directories on the way to a pattern of several parts.
	leading []string
}

// CheckKeep reports a pattern that workspace.keep cannot hold.
func CheckKeep(pattern string) error {
	parts := strings.Split(strings.Trim(strings.TrimPrefix(pattern, "./"), "/"), "/")
	switch {
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf("workspace.keep: %q: a pattern cannot be negated; list only what to keep", pattern)
	case strings.HasPrefix(pattern, "~"), slices.Contains(parts, ".."):
		return fmt.Errorf("workspace.keep: %q is outside the repository; name it in workspace.mounts", pattern)
	case slices.Contains(parts, ""), slices.Contains(parts, "."), !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("workspace.keep: %q is not a pattern; write one like node_modules, third_party/deps or *.egg-info", pattern)
	}
	return nil
}

// parseKeep lets a pattern match at any depth, unless it starts with "/" or "./".
func parseKeep(patterns []string) (keepPatterns, error) {
	var keep keepPatterns
	for _, pattern := range patterns {
		if err := CheckKeep(pattern); err != nil {
			return keep, err
		}
		depth := "**/"
		if strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "./") {
			depth = ""
		}
		pattern = strings.Trim(path.Clean(pattern), "/")
		keep.whole = append(keep.whole, depth+pattern)
		for start := range lineage(path.Dir(pattern)) {
			if start != "**" {
				keep.leading = append(keep.leading, depth+start)
			}
		}
	}
	return keep, nil
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

// covering finds the outermost match among a path and its ancestors.
func (k keepPatterns) covering(name string) (match string, ok bool) {
	for ancestor := range lineage(name) {
		if matchesAny(k.whole, ancestor) {
			match, ok = ancestor, true
		}
	}
	return match, ok
}

// dependencies lists the ignored paths that the patterns keep.
func (c *checkout) dependencies(keep keepPatterns) []string {
	var kept []string
	for _, ignored := range c.ignored {
		if around, ok := keep.covering(path.Dir(ignored.path)); !ok || ignored.installed {
			kept = append(kept, c.dependenciesIn(ignored, keep, true)...)
		} else if !litter(path.Base(ignored.path)) || c.isVirtualEnv(around) {
			kept = append(kept, ignored.path)
		}
	}
	slices.Sort(kept)
	return kept
}

// litter is what use leaves among tracked dependencies, without being one.
func litter(base string) bool {
	return base == "__pycache__" || base == ".DS_Store" || strings.HasSuffix(base, ".pyc") ||
		base == ".env" || strings.HasPrefix(base, ".env.")
}

func (c *checkout) isVirtualEnv(dir string) bool {
	return exists(hostPath(c.root, dir+"/pyvenv.cfg"))
}

// isInstallation reports whether a directory is one that a package manager fills.
func (c *checkout) isInstallation(dir string) bool {
	switch base := path.Base(dir); base {
	case "node_modules":
		return true
	case "vendor":
		return slices.ContainsFunc([]string{"modules.txt", "composer", "bundle"}, func(mark string) bool { return exists(hostPath(c.root, child(dir, mark))) })
	default:
		return strings.Contains(base, "env") && c.isVirtualEnv(dir)
	}
}

// dependenciesIn looks at an ignored directory's own listing, and deeper only where a pattern leads.
func (c *checkout) dependenciesIn(ignored ignoredPath, keep keepPatterns, outermost bool) []string {
	if ignored.installed || matchesAny(keep.whole, ignored.path) {
		return []string{ignored.path}
	}
	if !ignored.isDir || !outermost && !matchesAny(keep.leading, ignored.path) {
		return nil
	}
	if outermost && matchesAny(keep.whole, "venv") && c.isVirtualEnv(ignored.path) {
		return []string{ignored.path}
	}
	var kept []string
	inner := ignored.inner
	if inner == nil {
		inner = c.contentsOf(ignored.path)
	}
	for _, next := range inner {
		kept = append(kept, c.dependenciesIn(next, keep, ignored.inner != nil)...)
	}
	return kept
}

// contentsOf lists an ignored directory. One that cannot be listed has nothing to keep.
func (c *checkout) contentsOf(dir string) []ignoredPath {
	items, _ := readDir(hostPath(c.root, dir))
	inner := make([]ignoredPath, len(items))
	for i, item := range items {
		inner[i] = ignoredPath{path: child(dir, item.Name()), isDir: item.IsDir()}
	}
	return inner
}

// ignoredExcept lists, sorted, the fewest paths that hide all that is ignored and not kept.
func (c *checkout) ignoredExcept(kept []string) []string {
	isKept, leadsToKept := setOf(kept), ancestorsOf(kept)
	var hidden []string
	for pending := slices.Clone(c.ignored); len(pending) > 0; pending = pending[1:] {
		switch name := pending[0].path; {
		case isKept[name]:
		case leadsToKept[name]:
			pending = append(pending, c.contentsOf(name)...)
		default:
			hidden = append(hidden, name)
		}
	}
	slices.Sort(hidden)
	return hidden
}

// secretsIn finds the likes of .git in a kept path, as in a dependency that was installed by cloning,
// and a virtual environment's pip.conf, which may hold an index's password.
func (c *checkout) secretsIn(kept string) []string {
	if secretPath(kept) {
		return []string{kept}
	}
	if host := hostPath(c.root, kept); realPath(host) != host {
		return nil
	}
	var secrets []string
	// A large tree has tens of thousands of directories, so each level is listed in parallel.
	for dirs := []string{kept}; len(dirs) > 0; {
		listed := make([][]fs.DirEntry, len(dirs))
		_ = concurrent.Each(context.Background(), len(dirs), runtime.GOMAXPROCS(0), func(i int) {
			listed[i], _ = readDir(hostPath(c.root, dirs[i]))
		})
		var deeper []string
		for i, items := range listed {
			for _, item := range items {
				if secretName(item.Name()) || item.Name() == "pip.conf" && c.isVirtualEnv(dirs[i]) {
					secrets = append(secrets, child(dirs[i], item.Name()))
				} else if item.IsDir() && item.Name() != "__pycache__" {
					deeper = append(deeper, child(dirs[i], item.Name()))
				}
			}
		}
		dirs = deeper
	}
	return secrets
}
