package gate

import (
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

const (
	maxSourceBytes = 4 << 20
	excerptContext = 3
	maxExcerptLine = 240
)

// sourceCache reads each of a revision's files once.
type sourceCache struct {
	from  *revision
	files map[string]sourceLines
}

func newSourceCache(from *revision) sourceCache { return sourceCache{from, map[string]sourceLines{}} }

// lines is empty for a file that cannot be read.
func (s sourceCache) lines(file string) sourceLines {
	lines, known := s.files[file]
	if !known && file != "" && s.from.Has(file) {
		if data, err := s.from.ReadFile(file, maxSourceBytes); err == nil {
			lines = strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
		}
	}
	s.files[file] = lines
	return lines
}

// sourceLines is a file in any language. Its methods count lines from 1.
type sourceLines []string

func (lines sourceLines) excerpt(line int) *evidence.Excerpt {
	if line < 1 || line > len(lines) {
		return nil
	}
	excerpt := &evidence.Excerpt{FirstLine: max(1, line-excerptContext)}
	for _, text := range lines[excerpt.FirstLine-1 : min(len(lines), line+excerptContext)] {
		excerpt.Lines = append(excerpt.Lines, strings.ToValidUTF8(finding.Clip(strings.TrimSuffix(text, "\r"), maxExcerptLine), "?"))
	}
	return excerpt
}

// code is a line without its indentation, or "" beyond the file.
func (lines sourceLines) code(line int) string {
	if line < 1 || line > len(lines) {
		return ""
	}
	return strings.TrimSpace(lines[line-1])
}

func (lines sourceLines) holds(code string) bool { return lines.copies(code) > 0 }

func (lines sourceLines) copies(code string) (n int) {
	for _, text := range lines {
		if strings.TrimSpace(text) == code {
			n++
		}
	}
	return n
}

// function finds, by indentation, the function that a line is in: its first line, and that up to its last "(".
// A line in none is its own start, and has no name.
func (lines sourceLines) function(line int) (start int, name string) {
	if lines.code(line) == "" {
		return line, ""
	}
	indent := func(at int) int { return len(lines[at-1]) - len(strings.TrimLeft(lines[at-1], " \t")) }
	notFunctions := strings.Fields("if else elif for foreach while switch match case try catch except with using return")
	for at, depth := line-1, indent(line); at > 0 && depth > 0; at-- {
		code := lines.code(at)
		// A bracket on a line of its own belongs to the line that opens the block.
		if code == "" || indent(at) >= depth || strings.ContainsAny(code[:1], "{})#/") {
			continue
		}
		depth = indent(at)
		word, _, _ := strings.Cut(strings.ReplaceAll(code, "(", " "), " ")
		if parameters := strings.LastIndex(code, "("); parameters >= 0 && !slices.Contains(notFunctions, word) {
			return at, code[:parameters]
		}
	}
	return line, ""
}
