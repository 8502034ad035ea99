package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// CommittedFile reads a file as HEAD has it in the repository around dir. The path starts at the
// top of that repository, which is returned as root. With no such file, commit or repository,
// the error wraps fs.ErrNotExist.
func CommittedFile(ctx context.Context, dir, name string) (root string, data []byte, err error) {
	at, ok := discover(realPath(dir))
	if !ok {
		return "", nil, fmt.Errorf("%q: %w: %w", dir, errNoRepository, fs.ErrNotExist)
	}
	if !local(name) || strings.ContainsAny(name, "\r\n") {
		return at.top, nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	connected, err := at.connect(at.top)
	if errors.Is(err, errNoRepository) {
		return at.top, nil, fmt.Errorf("%q: %w: %w", dir, err, fs.ErrNotExist)
	} else if err != nil {
		return at.top, nil, err
	}
	output, err := connected.feed(ctx, "HEAD:"+name+"\n", "cat-file", "--batch", "--follow-symlinks")
	if err != nil {
		return at.top, nil, err
	}
	header, content, _ := strings.Cut(output, "\n")
	if size, ok := blobSize(header); ok && size <= int64(len(content)) {
		return at.top, []byte(content[:size]), nil
	}
	cause := errNotRegular
	if strings.HasSuffix(header, " missing") || strings.HasPrefix(header, "notdir ") {
		cause = fs.ErrNotExist
	}
	return at.top, nil, &fs.PathError{Op: "read", Path: "HEAD:" + name, Err: cause}
}
