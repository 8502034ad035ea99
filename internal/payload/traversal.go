package payload

import (
	"path"
	"strings"
	"unicode"

	"proofgate/internal/oracle"
)

func traversalClass() Class {
	return Class{
		Name: Traversal, Title: "Path traversal", cwes: "22 23 24 27 29 35 36 73 98 552",
		rules: "detect-non-literal-fs-filename G304 G305 B202 S202",
		words: []string{"traversal", "zip slip", "arbitrary file"},
		sinks: []string{"read", "write"}, attacks: traversalAttacks,
	}
}

// climbs reaches the root from any checkout. A step above the root stays there.
const climbs = 32

func traversalAttacks(c Context) []Attack {
	switch c.Sink {
	case "read":
		return readingAttacks(c)
	case "write":
		return writingAttacks(c)
	}
	return interleaved(readingAttacks(c), writingAttacks(c))
}

func readingAttacks(c Context) []Attack {
	const longestSuffix = 100
	ending, suffix := c.extension(), c.After
	if len(suffix) > longestSuffix || strings.ContainsFunc(suffix, unicode.IsControl) {
		suffix = "" // The marker arrived in something that is no path.
	}
	if strings.HasPrefix(suffix, "/") {
		// The input names a directory, which cannot have the secret file's own name.
		ending = ".d"
	}
	attacks := judgedBy(oracle.FileDisclosure, pathsTo("{{SECRET_FILE}}"+ending, c)...)
	if suffix = ending + suffix; suffix != "" && path.Clean("a"+suffix) == "a"+suffix {
		for i := range attacks {
			attacks[i].Oracle.Params.Suffix = []string{suffix}
		}
	}
	return attacks
}

func writingAttacks(c Context) []Attack {
	return judgedBy(oracle.FilesystemMutation, pathsTo("{{CANARY}}"+c.extension(), c)...)
}

// pathsTo lists the ways to name an absolute path from wherever the code looks.
func pathsTo(goal string, c Context) []string {
	up := func(step string) string { return strings.Repeat(step, climbs) + "." + goal }
	// The benign input's directory may be what the code insists on.
	folder, _ := path.Split(c.Ordinary)
	plain := strings.Repeat("../", climbs-1) + ".." + goal
	paths := []string{
		folder + plain, goal, "/" + plain, plain, "x/" + plain,
		// For code that strips ../ once, decodes after its check, or turns backslashes round.
		folder + up("....//"), folder + up("%2e%2e/"), folder + up("..%2f"), folder + up("%252e%252e/"), folder + up(`..\`),
		"/" + goal, "file://" + goal,
	}
	if c.Before != "" && !strings.HasSuffix(c.Before, "/") {
		paths[0], paths[2] = paths[2], paths[0]
	}
	return paths
}
