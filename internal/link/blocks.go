package link

import (
	"slices"
	"strings"
)

// In Ruby, a shell script or a configuration file, place finds no functions. Indentation stands in for them.

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func opensFunction(line string) bool {
	words := strings.Fields(line)
	keywords := []string{"def", "defp", "sub", "function"}
	return len(words) > 0 && (slices.Contains(keywords, words[0]) || strings.HasSuffix(words[0], "()"))
}

// blockStart is the index of the line that opens the function around a line, or else the outermost block.
func blockStart(lines []string, line int) int {
	start := line - 1
	for at := start; at >= 0 && indentOf(lines[start]) > 0 && !opensFunction(lines[start]); at-- {
		if !isBlank(lines[at]) && indentOf(lines[at]) < indentOf(lines[start]) && !strings.HasPrefix(lines[at], "#") {
			start = at
		}
	}
	return start
}

// functionHeader is the start of the function that holds a line, up to its parameters, or "".
func functionHeader(lines []string, line int) string {
	if line < 1 || line > len(lines) || !opensFunction(lines[blockStart(lines, line)]) {
		return ""
	}
	header, _, _ := strings.Cut(lines[blockStart(lines, line)], "(")
	return strings.TrimSpace(header)
}

// otherBlocks are the lines of every function but the one with this header.
func otherBlocks(lines []string, header string) (code []string) {
	for i, line := range lines {
		if own := functionHeader(lines, i+1); own != "" && own != header {
			code = append(code, line)
		}
	}
	return withoutBlanks(code)
}

// block is the function or outermost block around some lines, without blank lines. Code outside any has no such
// bounds, so it takes in the line on either side.
func block(lines []string, first, last int) []string {
	start, end := blockStart(lines, first), min(max(first, last), len(lines))
	for end < len(lines) && (isBlank(lines[end]) || indentOf(lines[end]) > indentOf(lines[start])) {
		end++
	}
	if len(withoutBlanks(lines[start:end])) <= 1 {
		start, end = max(0, start-1), min(len(lines), end+1)
	}
	return withoutBlanks(lines[start:end])
}

func withoutBlanks(lines []string) (code []string) {
	for _, line := range lines {
		if !isBlank(line) {
			code = append(code, strings.TrimRight(line, " \t"))
		}
	}
	return code
}

// occurrences counts the places where a file has the whole of a block.
func occurrences(file, block []string) (n int) {
	for at := range max(0, len(file)-len(block)+1) {
		end := at + len(block)
		isInner := func(line string) bool { return indentOf(line) > indentOf(block[0]) }
		continues := end < len(file) && len(block) > 1 && isInner(block[1]) && isInner(file[end])
		if slices.Equal(file[at:end], block) && !continues {
			n++
		}
	}
	return n
}
