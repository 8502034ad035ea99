// Package project reads a repository's files, and adds new ones. It follows no link out of the repository.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/decode"
)

const (
	maxFileBytes = 4 << 20
	maxListed    = 100_000
)

// Project is an open repository.
type Project struct {
	// Dir is its absolute path.
	Dir   string
	root  *os.Root
	files func() []string
}

// Open opens the repository in dir.
func Open(dir string) (*Project, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(absolute)
	if err != nil {
		return nil, fmt.Errorf("%w\ngive --repo the repository's directory", err)
	}
	p := &Project{Dir: absolute, root: root}
	p.files = sync.OnceValue(p.list)
	return p, nil
}

// Close releases the directory.
func (p *Project) Close() { p.root.Close() }

// FS has the repository's files.
func (p *Project) FS() fs.FS { return p.root.FS() }

// Has reports whether any of these paths exists.
func (p *Project) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := p.root.Lstat(name)
		return err == nil
	})
}

// Read reads a regular file.
func (p *Project) Read(name string) (string, error) {
	if info, err := p.root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file of the repository in %s\ncorrect the path, or give --repo", name, p.Dir)
	}
	file, err := p.root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := decode.ReadOpened(name, file, maxFileBytes)
	return string(decode.Text(data)), err
}

// Text is Read for a file that is only a hint: one that cannot be read is empty.
func (p *Project) Text(name string) string {
	text, _ := p.Read(name)
	return text
}

// Nearest is the closest directory at or above dir that holds name.
func (p *Project) Nearest(dir, name string) (found string, ok bool) {
	for ; !p.Has(path.Join(dir, name)); dir = path.Dir(dir) {
		if dir == path.Dir(dir) {
			return ".", false
		}
	}
	return dir, true
}

// Relative turns a path that the user typed into one of the repository.
func (p *Project) Relative(name string) string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if absolute, err := filepath.Abs(name); err == nil && !p.Has(name) {
		if relative, err := filepath.Rel(p.Dir, absolute); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return name
}

// Files lists the project's own files that have one of these endings, leaving out dependencies and hidden directories.
func (p *Project) Files(endings ...string) (names []string) {
	for _, name := range p.files() {
		if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			names = append(names, name)
		}
	}
	return names
}

func (p *Project) list() (names []string) {
	// A directory that cannot be read only hides hints.
	_ = fs.WalkDir(p.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || name == ".":
		case len(names) == maxListed:
			return fs.SkipAll
		case !entry.IsDir():
			names = append(names, name)
		case entry.Name()[0] == '.', p.Has(name + "/pyvenv.cfg"),
			slices.Contains([]string{"node_modules", "vendor", "target", "dist", "testdata", "__pycache__"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return names
}

// Create writes a new file. If there is one, the error wraps fs.ErrExist.
func (p *Project) Create(name, text string) error {
	if err := p.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return fmt.Errorf("cannot make the directory %s: %s", path.Dir(name), err.Error())
	}
	file, err := p.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, p.root.Remove(name))
	}
	return nil
}
