package repro

import (
	"fmt"
	"strconv"
)

func dialects() []string { return []string{"", "short", "go", "django"} }

// Expression is what {{EXPRESSION:dialect}} stands for, and its value. draw gives a number below its argument.
// A product has nine or ten digits, which fits the 32 bits of a database's integer.
func Expression(dialect string, draw func(int) int) (text, value string) {
	a, b := 20000+draw(26000), 20000+draw(26000)
	switch dialect {
	case "short":
		// JavaScript holds the power exactly. An odd base keeps it from being a round number.
		base := int64(23 + 2*draw(39))
		cube := base * base * base
		return fmt.Sprintf("%d**7", base), strconv.FormatInt(cube*cube*base, 10)
	case "go":
		return fmt.Sprintf("%#x", a*b), strconv.Itoa(a * b)
	case "django":
		return fmt.Sprintf("%d|add:%d", a*b-a*b/3, a*b/3), strconv.Itoa(a * b)
	}
	return fmt.Sprintf("%d*%d", a, b), strconv.Itoa(a * b)
}
