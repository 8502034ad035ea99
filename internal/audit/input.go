package audit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
)

const (
	maxInputSize = 1 << 30

	inputUnreadable = "input_unreadable"
	inputInvalid    = "input_invalid"
)

// Error is why there is no receipt. It names an input by its role, and never
// holds a path or any of an input's text.
type Error struct {
	// Code starts with "benchmark_integrity_".
	Code   string
	Detail string
}

func (e *Error) Error() string { return e.Code + ": " + e.Detail }

func newError(code, format string, args ...any) error {
	return &Error{"benchmark_integrity_" + code, fmt.Sprintf(format, args...)}
}

// ReadSensitive reads a file of sensitive values, one a line, for a Request.
func ReadSensitive(path string) ([]string, error) {
	text, err := readFile("sensitive file", path)
	if err != nil {
		return nil, err
	}
	if !utf8.ValidString(text) {
		return nil, newError(inputInvalid, "the sensitive file is not UTF-8 text; save it as UTF-8")
	}
	return strings.Split(strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text+"\n"), "\n"), "\n"), nil
}

// readJSON reads a file that holds one object, or null where that is allowed.
func readJSON(role, path string, nullable bool) (value, error) {
	text, err := readFile(role, path)
	if err != nil {
		return value{}, err
	}
	root, err := parse(text)
	switch {
	case err != nil:
		return value{}, newError(inputInvalid, "the %s is not valid JSON: %v", role, err)
	case root.isObject(), nullable && root.isNull():
		return root, nil
	}
	return value{}, newError(inputInvalid, "the %s must be a JSON object", role)
}

func readFile(role, path string) (string, error) {
	if path == "" {
		return "", newError(inputUnreadable, "no %s was given; name its file", role)
	}
	var text string
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = readText(file, maxInputSize)
	}
	if err != nil {
		return "", newError(inputUnreadable, "cannot read the %s: %v", role, withoutPath(err))
	}
	if strings.Contains(text, "\x00") {
		return "", newError(inputInvalid, "the %s is not text: it may be compressed, or UTF-16 with no byte order mark; save it as UTF-8", role)
	}
	return text, nil
}

// readText reads a file or pipe. A file is never copied in memory.
func readText(file *os.File, limit int64) (string, error) {
	tooLarge := errors.New("it is over the limit of 1 GiB")
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > limit {
		return "", tooLarge
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	size, err := io.Copy(&text, io.LimitReader(decode.TextReader(file), limit+1))
	if size > limit {
		return "", tooLarge
	}
	return text.String(), err
}

func withoutPath(err error) error {
	var pathError *fs.PathError
	for errors.As(err, &pathError) {
		err = pathError.Err
	}
	return err
}
