package workspace

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// shortBlob is the most that a link's text or a Git LFS pointer can be.
const shortBlob = 4096

// blobs writes files straight from the object store, so that no attribute or filter has a say.
func (w *layerWriter) blobs(ctx context.Context, commit string, files []*entry) error {
	bySource := map[*repository][]*entry{}
	for _, file := range files {
		bySource[file.source] = append(bySource[file.source], file)
	}
	for source, files := range bySource {
		if err := w.blobsFrom(ctx, source, commit, files); err != nil {
			return err
		}
	}
	return nil
}

func (w *layerWriter) blobsFrom(ctx context.Context, source *repository, commit string, files []*entry) error {
	var ids strings.Builder
	for _, file := range files {
		ids.WriteString(file.id + "\n")
	}
	read := func(output io.Reader) error { return w.readBlobs(ctx, bufio.NewReader(output), commit, files) }
	return source.Stream(ctx, ids.String(), read, "cat-file", "--batch")
}

// readBlobs checks every blob's length, so git's exit status adds nothing.
func (w *layerWriter) readBlobs(ctx context.Context, stream *bufio.Reader, commit string, files []*entry) error {
	for _, file := range files {
		header, _ := stream.ReadString('\n')
		size, ok := blobSize(header)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if !ok {
			return fmt.Errorf("this clone lacks the content of %q; in a partial clone, fetch it with: git diff --stat %s", file.path, commit)
		}
		if err := w.blob(file, io.LimitReader(stream, size), size); err != nil {
			return err
		}
		if _, err := stream.Discard(1); err != nil {
			return fmt.Errorf("git cat-file ended in the middle of %q", file.path)
		}
	}
	return nil
}

// blobSize reads a header of git cat-file --batch.
func blobSize(header string) (int64, bool) {
	fields := strings.Fields(header)
	if len(fields) != 3 || fields[1] != "blob" {
		return 0, false
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	return size, err == nil
}

func (w *layerWriter) blob(file *entry, content io.Reader, size int64) error {
	if size > shortBlob && file.mode == modeLink {
		return fmt.Errorf("the link %q is too long", file.path)
	} else if size > shortBlob {
		return w.file(file.path, permissions(file.mode), content)
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	if file.mode == modeLink {
		return w.link(file.path, string(data))
	}
	if large, ok := file.source.largeFile(string(data)); ok {
		defer large.Close()
		return w.file(file.path, permissions(file.mode), large)
	}
	return w.file(file.path, permissions(file.mode), bytes.NewReader(data))
}

// largeFile opens what a Git LFS pointer stands for, if the clone has it.
func (r *repository) largeFile(pointer string) (*os.File, bool) {
	_, rest, _ := strings.Cut(pointer, "\noid sha256:")
	id, _, _ := strings.Cut(rest, "\n")
	if !strings.HasPrefix(pointer, "version https://git-lfs.") || !isHex(id) {
		return nil, false
	}
	file, _, err := openRegular(filepath.Join(r.CommonDir, "lfs", "objects", id[:2], id[2:4], id))
	return file, err == nil
}
