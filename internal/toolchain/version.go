package toolchain

import (
	"slices"
	"strconv"
	"strings"
)

// version is the numbers in a version's name.
type version []int

func parseVersion(text string) version {
	var numbers version
	for _, digits := range strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	return numbers
}

func (v version) atLeast(least ...int) bool { return slices.Compare(v, least) >= 0 }

func (v version) String() string {
	parts := make([]string, len(v))
	for i, number := range v {
		parts[i] = strconv.Itoa(number)
	}
	return strings.Join(parts, ".")
}

// newestFirst sorts paths by the versions in their names.
func newestFirst(paths []string) []string {
	slices.SortStableFunc(paths, func(a, b string) int { return slices.Compare(parseVersion(b), parseVersion(a)) })
	return paths
}
