package engine

import (
	"os"
	"path"
	"strings"

	"proofgate/internal/toolcall/shell"
)

// within reports whether name is dir or below it.
func within(name, dir string) bool {
	rest, found := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return dir != "" && found && (rest == "" || rest[0] == '/')
}

// reaches reports whether an access touches target, or something below it.
func reaches(access shell.Access, target string) bool {
	if !access.Glob {
		return within(access.Path, target) || access.Tree && within(target, access.Path)
	}
	return target != "" && globReaches(strings.Split(access.Path, "/"), strings.Split(target, "/"), access.Tree, false)
}

// globReaches matches part by part. A shell's wildcards pass over hidden names; find's, after "**", do not.
func globReaches(pattern, target []string, tree, hidden bool) bool {
	switch {
	case len(target) == 0:
		return !hidden || len(pattern) == 0
	case len(pattern) == 0:
		return tree
	case pattern[0] == "**":
		for len(pattern) > 0 && pattern[0] == "**" {
			pattern = pattern[1:]
		}
		for i := range target {
			if globReaches(pattern, target[i:], tree, true) {
				return true
			}
		}
		return false
	}
	return matchesName(pattern[0], target[0], hidden) && globReaches(pattern[1:], target[1:], tree, hidden)
}

func matchesName(pattern, name string, hidden bool) bool {
	if !hidden && strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".") {
		return false
	}
	matches, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return matches || pattern == name
}

// emptied returns the directory that a path such as dir/* takes everything from, or else the path itself.
func emptied(access shell.Access) string {
	name := access.Path
	for access.Glob && shell.Among(path.Base(name), "* ** .* *.* .[!.]* .??*") {
		name = path.Dir(name)
	}
	return name
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
