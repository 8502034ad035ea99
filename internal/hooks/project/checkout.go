package project

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"proofgate/internal/git"
)

// checkout is a git work tree. Its HEAD is read from git's own files, since a process costs milliseconds.
type checkout struct {
	top, gitDir string
}

func findCheckout(dir string) (checkout, bool) {
	for {
		gitDir := filepath.Join(dir, ".git")
		_, err := os.Stat(filepath.Join(gitDir, "HEAD"))
		if err != nil {
			if linked, found := strings.CutPrefix(readLine(gitDir), "gitdir: "); found {
				gitDir = absolute(dir, linked)
				_, err = os.Stat(filepath.Join(gitDir, "HEAD"))
			}
		}
		if err == nil {
			return checkout{dir, gitDir}, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return checkout{}, false
		}
		dir = parent
	}
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readLine returns "" for anything but a readable file.
func readLine(path string) string {
	data, _ := os.ReadFile(path)
	return string(bytes.TrimSpace(data))
}

const (
	// unborn is the stamp of a branch that has no commit yet.
	unborn = "unborn"
	// reftableHead is what HEAD names when the real references are in a reftable.
	reftableHead = "refs/heads/.invalid"
)

// stamp returns text that changes whenever HEAD's commit does, or "" if git's files do not tell.
func (c checkout) stamp() string {
	value := readLine(filepath.Join(c.gitDir, "HEAD"))
	for range 5 { // git's own limit on symbolic references
		ref, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic {
			return value
		}
		if value = readLine(filepath.Join(c.gitDir, ref)); value != "" {
			continue
		}
		common := absolute(c.gitDir, readLine(filepath.Join(c.gitDir, "commondir")))
		if ref == reftableHead {
			return readLine(filepath.Join(common, "reftable", "tables.list")) + readLine(filepath.Join(c.gitDir, "reftable", "tables.list"))
		}
		if value = readLine(filepath.Join(common, ref)); value == "" {
			return packedRef(common, ref)
		}
	}
	return ""
}

func packedRef(common, ref string) string {
	packed, err := os.ReadFile(filepath.Join(common, "packed-refs"))
	if err != nil && !os.IsNotExist(err) {
		return ""
	}
	before, _, found := bytes.Cut(packed, []byte(" "+ref+"\n"))
	if !found {
		return unborn
	}
	return string(before[bytes.LastIndexByte(before, '\n')+1:])
}

// WorkTree returns the top of the git work tree that an absolute directory is in, or "".
func WorkTree(dir string) string {
	repo, _ := findCheckout(RealPath(dir))
	return repo.top
}

// Branch returns the branch that is checked out around dir, or "".
func Branch(ctx context.Context, dir string) string {
	repo, found := findCheckout(RealPath(dir))
	if !found {
		return ""
	}
	ref := strings.TrimPrefix(readLine(filepath.Join(repo.gitDir, "HEAD")), "ref: ")
	if ref == reftableHead {
		output, _ := repo.git(ctx, "symbolic-ref", "HEAD")
		ref = strings.TrimSpace(output)
	}
	if branch, found := strings.CutPrefix(ref, "refs/heads/"); found {
		return branch
	}
	return ""
}

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	runner, err := git.Location{Top: c.top, GitDir: c.gitDir}.Open()
	if err != nil {
		return "", err
	}
	return runner.Run(ctx, args...)
}
