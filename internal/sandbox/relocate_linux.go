package sandbox

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"proofgate/internal/sandbox/wire"
)

// move says that a box has a host directory somewhere else.
type move struct{ from, to string }

func (b *box) Relocate(text string) string {
	if len(b.moves) == 0 {
		return text
	}
	const separators = " \t\r\n:;,=!'\""
	var moved strings.Builder
	for i := 0; i < len(text); {
		var longest move
		for _, m := range b.moves {
			rest, found := strings.CutPrefix(text[i:], m.from)
			if found && len(m.from) > len(longest.from) && (rest == "" || strings.ContainsAny(rest[:1], "/"+separators)) {
				longest = m
			}
		}
		if longest.from == "" || i > 0 && !strings.ContainsAny(text[i-1:i], separators) {
			longest = move{text[i : i+1], text[i : i+1]}
		}
		moved.WriteString(longest.to)
		i += len(longest.from)
	}
	return moved.String()
}

// relocation looks, while a workspace is copied away from its own path, for what depends on that path.
type relocation struct {
	box  *box
	lang string
	// scripts replace those, at the relative paths in names, whose interpreter is in the workspace.
	scripts []File
	names   []string
}

func (r *relocation) checked(entries entrySource) entrySource {
	return func(visit func(*wire.Entry) error) error {
		var file wire.Entry
		var refusal error
		err := entries(func(entry *wire.Entry) error {
			if !entry.IsContent() {
				file = *entry
			}
			if refusal = r.check(&file, entry.Data); refusal != nil {
				return refusal
			}
			return visit(entry)
		})
		if refusal != nil {
			return refusal
		}
		return err
	}
}

func (r *relocation) check(file *wire.Entry, data []byte) error {
	switch {
	case file.Type() == syscall.S_IFLNK && r.pointsBack(file.Link), r.isPythonPointer(file.Path) && r.pointsBack(string(data)):
		return &Unsupported{fmt.Sprintf("%s points into the checkout by its absolute path, and the landlock backend runs a copy elsewhere: "+
			"install that dependency as a copy or a relative link, or use the namespaces or container backend", file.Path)}
	case path.Base(path.Dir(file.Path)) == "bin" && int64(len(data)) == file.Size && bytes.HasPrefix(data, []byte("#!")) && r.pointsBack(string(data)):
		script := File{Path: path.Join(r.box.root, file.Path), Data: []byte(r.box.Relocate(string(data))), Mode: fs.FileMode(file.Mode).Perm()}
		r.scripts, r.names = append(r.scripts, script), append(r.names, file.Path)
	}
	return nil
}

func (r *relocation) pointsBack(text string) bool {
	return slices.ContainsFunc(r.box.moves, func(m move) bool {
		return m.to == r.box.root && (&box{moves: []move{m}}).Relocate(text) != text
	})
}

// isPythonPointer knows the files that editable installs leave. They matter where Python may run.
func (r *relocation) isPythonPointer(name string) bool {
	dir, base := path.Split(name)
	return slices.Contains([]string{"", "python", "shell"}, r.lang) && strings.HasSuffix(dir, "-packages/") &&
		(path.Ext(base) == ".pth" || path.Ext(base) == ".egg-link" || strings.HasPrefix(base, "_") && strings.Contains(base, "editable"))
}
