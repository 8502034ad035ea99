package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/concurrent"
	"proofgate/internal/decode"
	"proofgate/internal/git"
)

const maxPatch = 256 << 20

// Patched is base with a patch applied. The patch may be from git diff, git format-patch or diff -u,
// with paths from Root or from the top of the repository.
func (r *Repo) Patched(ctx context.Context, patchFile string, base *Revision) (*Revision, error) {
	patch, err := readPatch(patchFile)
	if err != nil {
		return nil, fmt.Errorf("--patch: %w", err)
	}
	waitForBase := concurrent.Ahead(func() (listing, error) { return base.files(ctx) })
	var dir string
	var touched []string
	for _, reading := range readingsOf(patch) {
		if dir, touched, err = r.applyAtAnyDepth(ctx, reading, base); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("--patch %q: %w", patchFile, err)
	}
	files, err := waitForBase()
	if err != nil {
		return nil, err
	}
	change, err := patchEdit(dir, touched, files)
	if err != nil {
		return nil, fmt.Errorf("--patch %q: %w", patchFile, err)
	}
	return newRevision(r, "", base.checkout, change), nil
}

// readingsOf undoes what PowerShell does to git's output: it ends every line in CRLF, git's own too.
// The file's lines may have had theirs already, so the patch as it stands comes second.
func readingsOf(patch string) []string {
	_, afterName, _ := strings.Cut(patch, "\n+++ ")
	if name, _, _ := strings.Cut(afterName, "\n"); !strings.HasSuffix(name, "\r") {
		return []string{patch}
	}
	return []string{strings.ReplaceAll(patch, "\r\n", "\n"), patch}
}

func (r *Repo) applyAtAnyDepth(ctx context.Context, patch string, base *Revision) (dir string, touched []string, err error) {
	dir, touched, err = r.apply(ctx, patch, base, 1)
	if err != nil && ctx.Err() == nil {
		// As from git diff --no-prefix.
		if bareDir, bareTouched, bareErr := r.apply(ctx, patch, base, 0); bareErr == nil && !slices.ContainsFunc(bareTouched, hasDiffPrefix) {
			return bareDir, bareTouched, nil
		}
	}
	return dir, touched, err
}

func hasDiffPrefix(name string) bool {
	return strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/")
}

// readPatch also reads a pipe, as from the shell's <(git diff).
func readPatch(patchFile string) (string, error) {
	file, err := os.Open(patchFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(decode.TextReader(file), maxPatch+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxPatch:
		return "", fmt.Errorf("%q is larger than %d MiB; commit the change and use --base", patchFile, maxPatch>>20)
	case len(data) == 0:
		return "", fmt.Errorf("%q is empty; write the change to it with git diff", patchFile)
	case bytes.Contains(data, []byte("\x1b[1mdiff --git")):
		return "", fmt.Errorf("%q has a terminal's colours in it; write it with git diff --no-color", patchFile)
	}
	// A changed file may hold a NUL byte, but the first line never does.
	if first, _, _ := bytes.Cut(data, []byte{'\n'}); decode.CheckText(patchFile, first) != nil {
		return "", decode.CheckText(patchFile, data)
	}
	if !bytes.Contains(data, []byte{'\n'}) && bytes.Contains(data, []byte{'\r'}) {
		return "", fmt.Errorf("%q ends its lines in CR alone; save it with LF or CRLF", patchFile)
	}
	// The shell's $(git diff) and some editors drop the last line's end.
	return strings.TrimSuffix(string(data), "\n") + "\n", nil
}

// apply copies the files that a patch names into a new directory, and patches them there.
func (r *Repo) apply(ctx context.Context, patch string, base *Revision, strip int) (dir string, touched []string, err error) {
	if base.edit != nil {
		return "", nil, errors.New("a patch applies to the working tree, and not to another revision")
	}
	dir, err = r.writeLayer("patch", func(w *layerWriter) error {
		tool, err := git.Plain(r.root, w.dir)
		if err != nil {
			return err
		}
		if touched, err = patchPaths(ctx, tool, patch, strip); err != nil {
			return err
		}
		if depth, err := r.extraDepth(touched, base); err != nil {
			return err
		} else if depth > 0 {
			strip += depth
			for i := range touched {
				touched[i] = strings.TrimPrefix(touched[i], r.Prefix())
			}
		}
		for _, name := range touched {
			if err := base.stage(w, name, touched); err != nil {
				return err
			}
		}
		if _, err := tool.Feed(ctx, patch, "apply", "--whitespace=nowarn", "-p"+strconv.Itoa(strip)); err != nil {
			return fmt.Errorf("it does not apply to the working tree (%w); it must hold a change that is not made there yet", err)
		}
		return nil
	})
	return dir, touched, err
}

// patchPaths lists the paths on both sides of a patch: git names a renamed file's old one only in reverse.
func patchPaths(ctx context.Context, tool git.Runner, patch string, strip int) ([]string, error) {
	args := []string{"apply", "--numstat", "-z", "-p" + strconv.Itoa(strip)}
	waitForOld := concurrent.Ahead(func() (string, error) { return tool.Feed(ctx, patch, append(slices.Clone(args), "--reverse")...) })
	newSide, err := tool.Feed(ctx, patch, args...)
	oldSide, oldErr := waitForOld()
	if err == nil {
		err = oldErr
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a unified diff (%w); write it with git diff", err)
	}
	names := sortedSet(numstatPaths(newSide + oldSide))
	for _, name := range names {
		if !local(name) || secretPath(name) {
			return nil, fmt.Errorf("it names %q, which is not among the repository's files; leave that out", name)
		}
	}
	return names, nil
}

// extraDepth is the number of directories in Prefix, if the patch's paths start at the top of the repository.
func (r *Repo) extraDepth(touched []string, base *Revision) (int, error) {
	fromTop := func(name string) bool {
		_, err := base.unfiltered.resolve(name, false)
		return strings.HasPrefix(name, r.Prefix()) && err != nil
	}
	if r.Prefix() == "" || !slices.ContainsFunc(touched, fromTop) {
		return 0, nil
	}
	for _, name := range touched {
		if !strings.HasPrefix(name, r.Prefix()) {
			return 0, fmt.Errorf("it changes %q, outside the directory under test; write it there with git diff --relative", name)
		}
	}
	return strings.Count(r.Prefix(), "/"), nil
}

// stage copies one of the files that a patch names, if it exists.
func (v *Revision) stage(w *layerWriter, name string, touched []string) error {
	for dir := range lineage(path.Dir(name)) {
		if slices.Contains(touched, dir) {
			if found, err := v.unfiltered.resolve(dir, false); err != nil || !found.info.IsDir() {
				return nil // A file or link is giving way to a directory.
			}
		} else if found, err := v.unfiltered.resolve(dir, false); err == nil && !found.info.IsDir() {
			return fmt.Errorf("it changes %q, but %q is not a directory; name the file by its real path", name, dir)
		}
	}
	found, err := v.unfiltered.resolve(name, false)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("it changes %q: %w", name, err)
	case found.info.IsDir() && slices.ContainsFunc(touched, func(other string) bool { return beneath(other, name) }):
		return nil
	case found.info.IsDir():
		return fmt.Errorf("it changes %q, which is a directory or a submodule; commit the change and use --base", name)
	case v.ignored.covers(name) && !v.ignoredDirs.covers(name):
		return fmt.Errorf("it changes %q, which git ignores and so no workspace holds; leave that out", name)
	}
	return w.copy(name, found.host)
}

// patchEdit reads what a patch left in dir.
func patchEdit(dir string, touched []string, base listing) (*edit, error) {
	isTouched := setOf(touched)
	change := &edit{dir: dir, written: pathSet{}}
	change.files = slices.DeleteFunc(slices.Clone(base), func(file entry) bool { return isTouched[file.path] })
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if item.IsDir() {
			return os.Chmod(hostPath(dir, name), 0o755)
		}
		file := entry{path: name, dir: dir}
		file.mode = file.modeOnDisk()
		change.files, change.written[name] = append(change.files, file), true
		if file.mode == modeLink {
			return nil
		}
		return os.Chmod(file.host(), permissions(file.mode))
	})
	change.files.sort()
	change.removed = slices.DeleteFunc(touched, func(name string) bool { return change.written[name] })
	return change, err
}

// numstatPaths reads the paths in the output of --numstat -z.
func numstatPaths(output string) []string {
	var names []string
	for _, record := range git.Records(output) {
		if fields := strings.SplitN(record, "\t", 3); len(fields) == 3 {
			names = append(names, fields[2])
		}
	}
	return names
}
