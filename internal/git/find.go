package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrMissing is the error when no git may be run.
var ErrMissing = errors.New("git is not on PATH, outside the checkout; install it")

// find gives git, and the PATH on which it finds its own helpers. Both pass over directories that
// belong to the code under test, such as node_modules/.bin.
func find(checkout string) (program, path string, err error) {
	untrusted := untrustedDirs(checkout)
	trusted := func(host string) bool {
		resolved := realPath(host)
		return filepath.IsAbs(host) &&
			!slices.ContainsFunc(untrusted, func(dir string) bool { return holds(dir, host) || holds(dir, resolved) })
	}
	entries := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool { return !trusted(entry) })
	for _, entry := range entries {
		if program, err := exec.LookPath(filepath.Join(entry, "git")); err == nil && trusted(program) {
			return program, strings.Join(entries, string(filepath.ListSeparator)), nil
		}
	}
	return "", "", ErrMissing
}

// untrustedDirs is more than the checkout, which may be a submodule, or a second checkout that holds the base.
// A home directory that is a repository of dotfiles does not count merely for being around one.
func untrustedDirs(checkout string) []string {
	dirs := []string{checkout}
	if workspace := os.Getenv("GITHUB_WORKSPACE"); workspace != "" {
		dirs = append(dirs, workspace)
	}
	home, _ := os.UserHomeDir()
	current, _ := os.Getwd()
	for _, dir := range []string{checkout, current} {
		for at, ok := Discover(dir); ok && at.Top != home && !isRoot(at.Top); at, ok = Discover(filepath.Dir(at.Top)) {
			dirs = append(dirs, at.Top)
		}
	}
	for _, dir := range dirs {
		dirs = append(dirs, realPath(dir))
	}
	return slices.DeleteFunc(dirs, isRoot)
}

func isRoot(dir string) bool { return filepath.Dir(dir) == dir }

func holds(dir, host string) bool {
	name, err := filepath.Rel(dir, host)
	return err == nil && filepath.IsLocal(name)
}

func realPath(host string) string {
	if resolved, err := filepath.EvalSymlinks(host); err == nil {
		return resolved
	}
	return host
}
