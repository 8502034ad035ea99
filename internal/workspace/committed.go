package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"proofgate/internal/git"
)

// CommittedFile reads a file as HEAD has it in the repository around dir. The path starts at the
// top of that repository, which is returned as root. With no such file, commit or repository,
// the error wraps fs.ErrNotExist.
func CommittedFile(ctx context.Context, dir, name string) (root string, data []byte, err error) {
	at, ok := git.Discover(realPath(dir))
	if !ok {
		return "", nil, fmt.Errorf("%q: %w: %w", dir, git.ErrNoRepository, fs.ErrNotExist)
	}
	if !local(name) || strings.ContainsAny(name, "\r\n") {
		return at.Top, nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	connected, err := at.Open()
	if errors.Is(err, git.ErrNoRepository) {
		return at.Top, nil, fmt.Errorf("%q: %w: %w", dir, err, fs.ErrNotExist)
	} else if err != nil {
		return at.Top, nil, err
	}
	output, err := connected.Feed(ctx, "HEAD:"+name+"\n", "cat-file", "--batch", "--follow-symlinks")
	if err != nil {
		return at.Top, nil, err
	}
	header, content, _ := strings.Cut(output, "\n")
	if size, ok := blobSize(header); ok && size <= int64(len(content)) {
		return at.Top, []byte(content[:size]), nil
	}
	cause := errNotRegular
	if strings.HasSuffix(header, " missing") || strings.HasPrefix(header, "notdir ") {
		cause = fs.ErrNotExist
	}
	return at.Top, nil, &fs.PathError{Op: "read", Path: "HEAD:" + name, Err: cause}
}
