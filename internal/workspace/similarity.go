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

// Both comparisons here run git once, on copies under made-up names and outside
// any repository, where no attribute or setting of the change can reach them.

// lineRange is inclusive, and takes in the lines beside a change.
type lineRange struct{ first, last int }

// content reads a file, or a link's text. It is not whole if the file is too long or cannot be read.
func (e *entry) content() (data []byte, whole bool) {
	if e.mode == modeLink {
		text, err := os.Readlink(e.host())
		return []byte(text), err == nil
	}
	data, err := readStart(e.host(), smallFile)
	return data, err == nil && len(data) < smallFile
}

// text is false for a file whose lines git and a scanner may count differently.
func (e *entry) text() ([]byte, bool) {
	data, whole := e.content()
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return data, whole && e.mode != modeLink && !bytes.ContainsAny(data, "\x00\r")
}

// diffCopies compares the directories a and b, which fill writes.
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

// changedLines leaves out the files that it could not compare.
func changedLines(ctx context.Context, r *Repo, modified []modification) map[string][]lineRange {
	ranges := map[string][]lineRange{}
	output, err := diffCopies(ctx, r, func(w *layerWriter) error {
		for i, m := range modified {
			before, beforeIsText := m.before.text()
			after, afterIsText := m.after.text()
			if !beforeIsText || !afterIsText {
				continue
			}
			ranges[m.after.path] = nil
			for side, data := range map[string][]byte{"a/": before, "b/": after} {
				if err := w.file(side+strconv.Itoa(i), 0o644, bytes.NewReader(data)); err != nil {
					return err
				}
			}
		}
		return nil
	}, "--text", "--unified=0", "--no-renames", "--no-prefix")
	if err != nil {
		return nil
	}
	name := ""
	for line := range strings.Lines(output) {
		if rest, ok := strings.CutPrefix(line, "diff --git a/"); ok {
			name = modified[leadingNumber(rest)].after.path
		} else if strings.HasPrefix(line, "@@ ") {
			ranges[name] = append(ranges[name], hunkRange(line))
		}
	}
	return ranges
}

func leadingNumber(text string) int {
	number, _ := strconv.Atoi(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))])
	return number
}

// hunkRange reads "@@ -old +start,count @@". A count of 0 is a deletion after the line start.
func hunkRange(header string) lineRange {
	_, side, _ := strings.Cut(header, " +")
	side, _, _ = strings.Cut(side, " ")
	start, count := leadingNumber(side), 1
	if _, rest, ok := strings.Cut(side, ","); ok {
		count = leadingNumber(rest)
	}
	if count == 0 {
		return lineRange{start, start + 1}
	}
	return lineRange{start - 1, start + count}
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
