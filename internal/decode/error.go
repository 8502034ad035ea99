// Package decode turns users' files into values that know their line.
//
// Parse reads JSON or YAML, in UTF-8 or the UTF-16 that Windows writes, within fixed limits.
// The Value that it returns remembers the first mistake found in it, so that a reader
// can take a whole document apart and ask for the error once, at the end.
package decode

import (
	"fmt"
	"strconv"
	"strings"
)

// Error is a mistake in a user's file.
type Error struct {
	File string
	// Line is 1-based; 0 means the file as a whole.
	Line    int
	Message string
	Remedy  string
}

func (e *Error) Error() string {
	text := e.Message
	if e.Remedy != "" {
		text += "; " + e.Remedy
	}
	switch {
	case e.File == "":
		return text
	case e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	}
	return e.File + ": " + text
}

// Problem is a mistake that has no place yet. Value.Check gives it one.
func Problem(message, remedy string) error {
	return &Error{Message: message, Remedy: remedy}
}

// Quote makes a user's text short and printable, for a message.
func Quote(text string) string {
	const limit = 80
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strconv.Quote(text)
}

// Size writes a number of bytes in the largest unit that divides it.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<20 && bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes >= 1<<10 && bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// TooLarge is the error for a file past its size limit.
func TooLarge(name string, limit int64) error {
	return &Error{File: name, Message: "the file is larger than the limit of " + Size(limit), Remedy: "split it, or check that it is the right file"}
}
