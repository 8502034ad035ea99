package witness

import (
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

const maxLine = 4096

func match(text, pattern string) []string {
	return regexp.MustCompile(pattern).FindStringSubmatch(text)
}

func within(path, dir string) bool { return dir != "" && strings.HasPrefix(path+"/", dir+"/") }

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func capped(stack []finding.Frame) []finding.Frame { return stack[:min(len(stack), 256)] }
