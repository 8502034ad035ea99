package session

import (
	"cmp"
	"io/fs"
	"slices"
	"testing/fstest"
	"unicode/utf8"
)

// sources is the workspace as a build will see it: the plan's files over the revision's.
func (b *Box) sources() fs.FS {
	laid := fstest.MapFS{}
	for name, data := range b.Stage.Pins {
		laid[name] = &fstest.MapFile{Data: data}
	}
	for name, data := range b.Stage.Files {
		if utf8.Valid(data) {
			laid[name] = &fstest.MapFile{Data: []byte(b.Fill(string(data)))}
		}
	}
	for name, origin := range b.Stage.Sources {
		data, _ := b.Stage.Revision.ReadFile(origin, maxSourceBytes) // The stage has read it.
		laid[name] = &fstest.MapFile{Data: data}
	}
	if b.Stage.Portable {
		return laid
	}
	return layeredFS{laid, b.Stage.Revision.WorkspaceFS(b.Stage.Targets)}
}

type layeredFS struct {
	top   fstest.MapFS
	under fs.FS
}

func (l layeredFS) Open(name string) (fs.File, error) {
	file, err := l.under.Open(name)
	if err == nil && l.top[name] == nil {
		return file, nil
	} else if err == nil {
		file.Close()
	}
	return l.top.Open(name)
}

func (l layeredFS) ReadDir(name string) ([]fs.DirEntry, error) {
	above, errAbove := l.top.ReadDir(name)
	below, err := fs.ReadDir(l.under, name)
	if err != nil && errAbove != nil {
		return nil, err
	}
	entries := slices.Concat(above, below)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}
