package workspace

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"proofgate/internal/concurrent"
	"proofgate/internal/git"
)

// Git's file modes.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// entry is one file of a revision, a commit or an index.
type entry struct {
	path string
	mode string
	// id is git's object id, or "" if the file must be read to know it.
	id string
	// dir is the host directory that has the file at path.
	dir string
	// source is the repository that it belongs to, if any.
	source *repository
}

func (e entry) host() string { return hostPath(e.dir, e.path) }

// listing is sorted by path.
type listing []entry

func (l listing) sort() listing {
	slices.SortFunc(l, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return l
}

func (l listing) search(name string) (int, bool) {
	return slices.BinarySearchFunc(l, name, func(e entry, name string) int { return strings.Compare(e.path, name) })
}

// find gives the zero entry for a path that is not listed.
func (l listing) find(name string) entry {
	if i, ok := l.search(name); ok {
		return l[i]
	}
	return entry{}
}

func (l listing) beneath(dir string) listing {
	start, _ := l.search(dir + "/")
	end, _ := l.search(dir + string('/'+1))
	return l[start:end]
}

// holds reports whether name is a file of the listing, or a directory with one.
func (l listing) holds(name string) bool {
	_, ok := l.search(name)
	return ok || len(l.beneath(name)) > 0
}

// pair calls visit for each path of either listing, in order. The side that lacks it is nil.
func pair(left, right listing, visit func(left, right *entry)) {
	for len(left) > 0 || len(right) > 0 {
		switch {
		case len(right) == 0 || len(left) > 0 && left[0].path < right[0].path:
			visit(&left[0], nil)
			left = left[1:]
		case len(left) == 0 || left[0].path != right[0].path:
			visit(nil, &right[0])
			right = right[1:]
		default:
			visit(&left[0], &right[0])
			left, right = left[1:], right[1:]
		}
	}
}

func modeOf(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeSymlink != 0:
		return modeLink
	case mode&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}

// list gives the checkout's own files, with an id wherever the index vouches for one.
func (c *checkout) list(ctx context.Context) (listing, error) {
	lists, errs := make([]listing, len(c.parts)), make([]error, len(c.parts))
	if err := concurrent.Each(ctx, len(c.parts), runtime.GOMAXPROCS(0), func(i int) { lists[i], errs[i] = c.parts[i].list(ctx, c.root) }); err != nil {
		return nil, err
	}
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	if len(lists) == 1 {
		return lists[0], nil
	}
	return slices.Concat(lists...).sort(), nil
}

func (p *part) list(ctx context.Context, root string) (listing, error) {
	waitForTouched := concurrent.Ahead(func() (pathSet, error) { return p.touched(ctx) })
	index, err := p.index()
	names := slices.Sorted(slices.Values(p.files))
	touched, touchedErr := waitForTouched()
	if err != nil {
		return nil, err
	} else if touchedErr != nil {
		return nil, touchedErr
	}
	files := make(listing, 0, len(names))
	for _, name := range names {
		file, inner := entry{path: name, dir: root, source: p.repo}, name[len(p.at):]
		for len(index) > 0 && index[0].path < inner {
			index = index[1:]
		}
		if len(index) > 0 && index[0].path == inner && index[0].mode != modeSubmodule {
			file.mode, file.id = index[0].mode, index[0].id
		}
		if file.id == "" || touched[inner] {
			file.id, file.mode = "", file.modeOnDisk()
		}
		files = append(files, file)
	}
	return files, nil
}

// touched gives the tracked files whose size, times or inode are not as the index recorded.
func (p *part) touched(ctx context.Context) (pathSet, error) {
	if p.repo == nil {
		return nil, nil
	}
	output, err := p.repo.Run(ctx, "diff-files", "-z", "--name-only", "--relative", "--no-renames", "--ignore-submodules=all", "--", ".")
	return setOf(git.Records(output)), err
}

// modeOnDisk is the mode that git would commit.
func (e entry) modeOnDisk() string {
	info, err := os.Lstat(e.host())
	if err != nil {
		return modeFile
	}
	mode := modeOf(info.Mode())
	if mode == modeLink || e.source == nil || e.source.trustsFileModes() {
		return mode
	}
	if e.mode == modeExecutable {
		return modeExecutable
	}
	return modeFile
}
