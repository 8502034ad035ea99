package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// lookup is what a search depends on.
type lookup struct{ root, absent, names string }

// search looks for programs on behalf of one checkout.
type search struct {
	home, root, realRoot string
	path                 []string
}

func (f *Finder) searchFrom(root string) search {
	return search{home: f.home, root: root, realRoot: realPath(root), path: f.path}
}

// without leaves a checkout's directories, such as an active virtual environment's, out of PATH.
func (s search) without(checkout string) search {
	absent := search{root: checkout, realRoot: realPath(checkout)}
	s.path = slices.DeleteFunc(slices.Clone(s.path), func(dir string) bool { return checkout != "" && absent.inCheckout(dir) })
	return s
}

// inCheckout reports whether the repository decides what is at a path.
func (s search) inCheckout(path string) bool {
	return within(path, s.root) || within(path, s.realRoot) || within(realPath(filepath.Dir(path)), s.realRoot)
}

func (s search) find(t tool, names []string) (installation, error) {
	if t.preferred != nil && slices.Equal(names, t.names) {
		for _, program := range t.preferred(s) {
			if _, err := os.Lstat(program); err == nil {
				found, err := s.describe(program)
				found.rank = -1
				return found, err
			}
		}
	}
	dirs := slices.Clone(s.path)
	if t.elsewhere != nil {
		dirs = append(dirs, t.elsewhere(s)...)
	}
	for _, name := range names {
		program, rank, err := s.firstIn(dirs, name)
		if err != nil {
			return installation{}, err
		}
		if program != "" {
			found, err := s.describe(program)
			found.rank = rank
			return found, err
		}
	}
	install := "it"
	if slices.Contains(t.names, names[0]) {
		install = t.install
	}
	return installation{}, fmt.Errorf("%s is not on PATH: install %s, or add its directory to PATH", names[0], install)
}

// firstIn is the program that a shell would run, seen through any shim, and its directory's index.
// The checkout's directories come last, unless they are a virtual environment's: they cannot stand in for a tool.
func (s search) firstIn(dirs []string, name string) (program string, rank int, err error) {
	if filepath.IsAbs(name) && isExecutable(name) {
		return name, 0, nil
	}
	if strings.Contains(name, "/") {
		return "", 0, nil
	}
	var lastResort string
	for i, dir := range dirs {
		candidate := filepath.Join(dir, name)
		switch {
		case !filepath.IsAbs(dir) || !isExecutable(candidate):
		case !s.inCheckout(candidate):
			if program, err := s.behindShim(candidate); program != "" || err != nil {
				return program, i, err
			}
		case virtualEnvOf(candidate) != "":
			return candidate, i, nil
		default:
			lastResort = cmp.Or(lastResort, candidate)
		}
	}
	return lastResort, len(dirs), nil
}

// namedBy prefers the program that an environment variable names, as build tools do.
func namedBy(variable string) func(search) []string {
	return func(s search) []string {
		if program, _, _ := s.firstIn(s.path, os.Getenv(variable)); program != "" {
			return []string{program}
		}
		return nil
	}
}
