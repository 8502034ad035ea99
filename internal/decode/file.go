package decode

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// ReadFile reads a regular file of at most limit bytes. It refuses a pipe or a device without waiting for it.
// An error from opening the file is returned as it is, so errors.Is finds fs.ErrNotExist.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadOpened(path, file, limit)
}

// ReadOpened is ReadFile for a file that is already open. Errors call it name.
func ReadOpened(name string, file fs.File, limit int64) ([]byte, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, &Error{File: name, Message: "this is a directory", Remedy: "name a file"}
	case !info.Mode().IsRegular():
		return nil, &Error{File: name, Message: "this is a pipe, socket or device", Remedy: "save its content to a regular file, and name that"}
	case info.Size() > limit:
		return nil, TooLarge(name, limit)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) > limit {
		return nil, TooLarge(name, limit)
	}
	if err := CheckFetched(name, content.Bytes()); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// IsLFSPointer reports whether data is what a checkout holds in place of a file that Git LFS has not fetched.
func IsLFSPointer(data []byte) bool {
	const longestPointer = 1024
	return len(data) < longestPointer && bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/"))
}

// CheckFetched refuses a Git LFS pointer.
func CheckFetched(name string, data []byte) error {
	if !IsLFSPointer(data) {
		return nil
	}
	return &Error{
		File: name, Message: "this is a Git LFS pointer, and not the file's content",
		Remedy: "run git lfs pull, or give actions/checkout lfs: true",
	}
}
