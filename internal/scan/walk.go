package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// FS scans a tree. It should implement fs.ReadLinkFS: a link that cannot be read is unscanned.
func FS(ctx context.Context, fsys fs.FS, profile Profile) ([]Finding, error) {
	return (&walker{fsys: fsys, profile: profile}).run(ctx)
}

// Dir scans a directory but for the files and folders that the caller excludes,
// by their slash-separated path in it. Nothing in the directory can exclude anything.
func Dir(ctx context.Context, dir string, profile Profile, excluded func(name string) bool) ([]Finding, error) {
	location, err := filepath.Abs(dir)
	if err == nil {
		location, err = filepath.EvalSymlinks(location)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", dir, cause(err))
	}
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("cannot scan %s: not a directory", dir)
	}
	root, err := os.OpenRoot(location)
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", dir, cause(err))
	}
	defer root.Close()
	return (&walker{fsys: rootFS{root}, profile: profile, location: filepath.ToSlash(location), excluded: excluded}).run(ctx)
}

func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// rootFS differs from os.Root's own in that it opens names that are not UTF-8,
// and does not wait on a file that has just become a FIFO.
type rootFS struct{ *os.Root }

func (r rootFS) Open(name string) (fs.File, error) {
	return r.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (r rootFS) ReadLink(name string) (string, error) { return r.Readlink(name) }

// walker reads files one by one, and hands them to workers that scan them.
type walker struct {
	fsys    fs.FS
	profile Profile
	// location is the tree's absolute path, if it has one.
	location string
	excluded func(name string) bool

	queue chan file
	files int
	size  int64

	mutex    sync.Mutex
	findings []Finding
}

func (w *walker) run(ctx context.Context) ([]Finding, error) {
	const maxWorkers = 8
	if _, err := ParseProfile(string(w.profile)); err != nil {
		return nil, err
	}
	w.queue = make(chan file, maxWorkers)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			for next := range w.queue {
				w.add(next.scan(ctx, w.profile)...)
			}
		})
	}
	err := fs.WalkDir(w.fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return w.visit(name, entry, err)
	})
	close(w.queue)
	workers.Wait()
	w.checkCheckout(ctx)
	if w.location != "" && w.files == 0 && len(w.findings) == 0 {
		w.unscanned(".", "it holds no file to scan")
	}
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot scan: %w", err)
	}
	return Sort(append(w.findings, checkTotals(w.profile, w.files, w.size)...)), nil
}

func (w *walker) add(findings ...Finding) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.findings = append(w.findings, findings...)
}

func (w *walker) excludes(name string) bool { return w.excluded != nil && w.excluded(name) }

func (w *walker) unscanned(name, why string) { w.add(unscannedFile.found(w.profile, name, why)) }

func (w *walker) visit(name string, entry fs.DirEntry, err error) error {
	switch {
	case name == ".":
		return err
	case err != nil:
		w.unscanned(name, cause(err).Error())
		return nil
	case name == ".git" && entry.IsDir(), w.excludes(name):
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	case entry.IsDir():
		return nil
	}
	w.files++
	switch {
	case entry.Type()&fs.ModeSymlink != 0:
		w.visitLink(name)
	case entry.Type().IsRegular():
		w.size += w.enqueue(name, name)
	default:
		w.unscanned(name, "not a regular file")
	}
	return nil
}

// enqueue has the file at source scanned under name, and returns its size.
func (w *walker) enqueue(name, source string) int64 {
	next, err := readFile(w.fsys, source)
	if err != nil {
		w.unscanned(name, cause(err).Error())
		return 0
	}
	if next.name = name; path.Base(name) == ".gitmodules" {
		w.checkSubmodules(next)
	}
	w.queue <- next
	return next.size
}

func readFile(fsys fs.FS, name string) (file, error) {
	opened, err := fsys.Open(name)
	if err != nil {
		return file{}, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return file{}, err
	}
	if !info.Mode().IsRegular() {
		return file{}, errors.New("not a regular file")
	}
	var content strings.Builder
	expected := min(info.Size(), maxRead)
	content.Grow(int(expected))
	_, err = io.CopyBuffer(&content, io.LimitReader(opened, maxRead), make([]byte, min(expected+1, 32*kib)))
	return file{size: info.Size(), mode: info.Mode(), content: content.String()}, err
}
