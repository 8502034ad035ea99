package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrNoRepository is the error when a directory has no repository to read.
var ErrNoRepository = errors.New("it is not in a git repository")

// Location is where a repository keeps things.
type Location struct {
	Top, GitDir, CommonDir string
}

// At reads top/.git, a directory or a file that points to one.
func At(top string) (Location, bool) {
	gitDir := filepath.Join(top, ".git")
	if pointer, ok := strings.CutPrefix(readPointer(gitDir), "gitdir: "); ok {
		gitDir = pointedTo(top, pointer)
	} else if !hasHead(gitDir) {
		return Location{}, false
	}
	return Location{top, gitDir, pointedTo(gitDir, readPointer(filepath.Join(gitDir, "commondir")))}, true
}

// Discover finds the repository around an absolute directory. Git's own search would also accept
// a bare repository, with its configuration, that a commit placed there.
func Discover(dir string) (Location, bool) {
	for {
		if found, ok := At(dir); ok {
			return found, true
		}
		if isRoot(dir) {
			return Location{}, false
		}
		dir = filepath.Dir(dir)
	}
}

// Open runs git at the top. It names the repository outright, which git accepts whoever owns it:
// safe.directory governs only git's search, and older versions disregard it on the command line.
func (l Location) Open() (Runner, error) {
	if !hasHead(l.GitDir) {
		return Runner{}, fmt.Errorf("%w: %q, which its .git file names, is missing", ErrNoRepository, l.GitDir)
	}
	return newRunner(l.Top, "GIT_DIR="+l.GitDir, "GIT_WORK_TREE="+l.Top)
}

func hasHead(gitDir string) bool {
	_, err := os.Lstat(filepath.Join(gitDir, "HEAD"))
	return err == nil
}

// readPointer is "" for anything but a short regular file.
func readPointer(file string) string {
	const longest = 1 << 16
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	data, _ := os.ReadFile(file)
	return strings.TrimRight(string(data), "\r\n")
}

func pointedTo(from, pointer string) string {
	if filepath.IsAbs(pointer) {
		return pointer
	}
	return filepath.Join(from, pointer)
}
