package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"proofgate/internal/decode"
	"proofgate/internal/hooks/places"
	"proofgate/internal/hooks/project"
)

const byteOrderMark = "\xef\xbb\xbf"

// settingsFile is a user's file as it was read. One that does not exist is empty.
type settingsFile struct {
	path   string
	text   []byte
	marked bool
	mode   fs.FileMode
}

func readSettings(path string, newMode fs.FileMode) (settingsFile, error) {
	file := settingsFile{path: path, mode: newMode}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, err
	}
	if !info.Mode().IsRegular() {
		return file, fmt.Errorf("%s is not a regular file\nmove it out of the way, and run this again", path)
	}
	data, err := os.ReadFile(path)
	file.text, file.marked = decode.Text(data), bytes.HasPrefix(data, []byte(byteOrderMark))
	file.mode = info.Mode().Perm()
	return file, err
}

// write goes through a symbolic link, and leaves a file alone if it would not change.
func (f settingsFile) write(text []byte) (changed bool, err error) {
	if bytes.Equal(text, f.text) {
		return false, nil
	}
	if f.marked {
		text = append([]byte(byteOrderMark), text...)
	}
	target := project.RealPath(f.path)
	if link, err := os.Readlink(target); err == nil { // it leads to a file that is not there yet
		if target = link; !filepath.IsAbs(link) {
			target = filepath.Join(filepath.Dir(project.RealPath(f.path)), link)
		}
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return false, err
	}
	return true, places.ReplaceFile(target, text, f.mode)
}

func (f settingsFile) refuse(cause error) error {
	return fmt.Errorf("%s: %w\nnothing was changed: correct the file, and run this again", f.path, cause)
}
