package workspace

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"proofgate/internal/decode"
	"proofgate/internal/sandbox"
)

// Emptied is the knockout: a layer in which each target, or each file beneath it, is empty.
// The files keep their modes, and are newer than anything built from them.
func (v *Revision) Emptied(targets []string) (*sandbox.Layer, error) {
	for _, target := range targets {
		if _, _, ok := v.locate(target); !ok {
			return nil, fmt.Errorf("the target %q is not in the workspace: %w", target, fs.ErrNotExist)
		}
	}
	resolved := v.resolveAll(targets)
	seen, err := v.workspace(resolved...)
	if err != nil {
		return nil, err
	}
	return v.settings.Load().knockouts.Get(strings.Join(resolved, "\x00"), func() (*sandbox.Layer, error) {
		files, err := seen.filesAt(resolved)
		if err != nil {
			return nil, fmt.Errorf("listing the target's files: %w", err)
		}
		dir, err := v.repo.writeLayer("knockout", func(w *layerWriter) error {
			for name, file := range files {
				if err := w.file(name, file.info.Mode(), strings.NewReader(remains(file))); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("emptying the target: %w", err)
		}
		return &sandbox.Layer{Dir: dir}, nil
	})
}

// filesAt finds the regular files at and beneath some paths.
func (v view) filesAt(names []string) (map[string]node, error) {
	files := map[string]node{}
	for _, name := range names {
		found, err := v.resolve(name, false)
		if err != nil {
			return nil, err
		}
		if !found.info.IsDir() {
			files[name] = found
		} else if err := found.regularFiles(func(dir node, item fs.DirEntry) error {
			file, err := dir.step(item.Name())
			files[file.path] = file
			return err
		}); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// remains is what a knockout leaves of a file. An empty Go file would break
// its package's build, and so look as if it mattered even where it is unused.
func remains(file node) string {
	if path.Ext(file.path) != ".go" {
		return ""
	}
	return goHeader(readSmall(file.host))
}

// goHeader gives a Go file's build constraints and package clause, or "" if it has no clause.
func goHeader(source string) string {
	header, words := "", []string{}
	for source = decode.Text(source); len(words) < 2; {
		source = strings.TrimSpace(source)
		switch {
		case strings.HasPrefix(source, "//"):
			var comment string
			comment, source, _ = strings.Cut(source, "\n")
			if strings.HasPrefix(comment, "//go:build") || strings.HasPrefix(comment, "// +build") {
				header += strings.TrimSpace(comment) + "\n\n"
			}
		case strings.HasPrefix(source, "/*"):
			_, source, _ = strings.Cut(source[2:], "*/")
		default:
			rest := strings.TrimLeftFunc(source, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
			words = append(words, source[:len(source)-len(rest)])
			if rest == source || words[0] != "package" {
				return ""
			}
			source = rest
		}
	}
	return header + strings.Join(words, " ") + "\n"
}
