package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"strconv"
	"strings"

	"proofgate/internal/git"
)

// content reads a file, or a link's text. It is not whole if the file is too long or cannot be read.
func (e *entry) content() (data []byte, whole bool) {
	if e.mode == modeLink {
		text, err := os.Readlink(e.host())
		return []byte(text), err == nil
	}
	data, err := readStart(e.host(), smallFile)
	return data, err == nil && len(data) < smallFile
}

// diffCopies compares the directories a and b, which fill writes. The copies have made-up names and lie outside
// any repository, where no attribute or setting of the change can reach them.
func diffCopies(ctx context.Context, r *Repo, fill func(w *layerWriter) error, options ...string) (string, error) {
	var output string
	dir, err := r.writeLayer("diff", func(w *layerWriter) error {
		tool, err := git.Plain(r.root, w.dir)
		if err != nil {
			return err
		}
		if err := errors.Join(w.makeDir("a"), w.makeDir("b"), fill(w)); err != nil {
			return err
		}
		args := append([]string{"diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color"}, options...)
		output, err = tool.Run(ctx, append(args, "a", "b")...)
		if git.AnsweredNo(err) && output != "" {
			return nil
		}
		return err
	})
	if dir != "" {
		os.RemoveAll(dir)
	}
	return output, err
}

func leadingNumber(text string) int {
	number, _ := strconv.Atoi(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))])
	return number
}

func findRenames(ctx context.Context, r *Repo, removed, added []*entry) map[string]string {
	if len(removed) == 0 || len(added) == 0 {
		return nil
	}
	output, err := diffCopies(ctx, r, func(w *layerWriter) error {
		for side, files := range map[string][]*entry{"a": removed, "b": added} {
			for i, file := range files {
				data, _ := file.content()
				// Among equals git prefers a file of the same base name, so that much of the name is kept.
				name := fmt.Sprintf("%s/%d%s/%x", side, i, side, crc32.ChecksumIEEE([]byte(path.Base(file.path))))
				if err := w.file(name, 0o644, bytes.NewReader(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))); err != nil {
					return err
				}
			}
		}
		return nil
	}, "--find-renames", "-l0", "--name-status", "-z")
	if err != nil {
		return guessRenames(removed, added)
	}
	renames := map[string]string{}
	for fields := git.Records(output); len(fields) >= 2; fields = fields[2:] {
		if strings.HasPrefix(fields[0], "R") && len(fields) >= 3 {
			renames[removed[leadingNumber(fields[1][2:])].path] = added[leadingNumber(fields[2][2:])].path
			fields = fields[1:]
		}
	}
	return renames
}

// guessRenames stands in when git cannot be run. It errs towards a rename,
// because a file that was simply deleted retires its proof.
func guessRenames(removed, added []*entry) map[string]string {
	byBase, byExtension := map[string]string{}, map[string]string{}
	for _, file := range added {
		byBase[path.Base(file.path)], byExtension[path.Ext(file.path)] = file.path, file.path
	}
	renames := map[string]string{}
	for _, file := range removed {
		if guess := cmp.Or(byBase[path.Base(file.path)], byExtension[path.Ext(file.path)]); guess != "" {
			renames[file.path] = guess
		}
	}
	return renames
}
