package payload

import (
	"strings"

	"proofgate/internal/oracle"
)

func crashClass() Class {
	return Class{
		Name: Crash, Title: "Crash or memory error",
		cwes:    "248 369 476 617 674 754 755 " + memoryErrors,
		words:   []string{"panic", "crash", "uncaught exception", "unhandled exception", "stack overflow", "stack exhaustion", "buffer overflow"},
		attacks: crashAttacks,
	}
}

const memoryErrors = "119 120 121 122 124 125 126 127 129 131 134 170 190 193 242 415 416 676 680 786 787 788 805"

// maxCuts bounds how many beginnings of the benign input are tried.
const maxCuts = 24

// crashAttacks end early, leave something open, or lie at the edge of a number's range.
func crashAttacks(c Context) []Attack {
	texts := []string{strings.Repeat("A", 300), "", "%s%s%s%s%n", " ", "0", "-1", "9223372036854775808", "[", "{", "(", "<", `"`, `\`, "%", "/", ".", "-", ":", "=", "null", "{}", "[]"}
	if ordinary := []rune(c.Ordinary); !strings.Contains(c.Ordinary, "{{") {
		for cut := 1; cut < len(ordinary); cut += 1 + len(ordinary)/maxCuts {
			texts = append(texts, string(ordinary[:cut]), string(ordinary[cut:]))
		}
	}
	return judgedBy(oracle.CrashSanitizer, append(texts, c.Ordinary+c.Ordinary, strings.Repeat("A", 5000))...)
}
