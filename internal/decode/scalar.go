package decode

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Text is a scalar as it was written, so that 007, 1.10 and true stay those texts. It is "" unless the value is given.
func (v Value) Text() string {
	if !v.Given() {
		return ""
	}
	return v.Literal()
}

// Literal is Text for a place that must hold text, such as an item of an argv. There, YAML's null and ~ are words too.
func (v Value) Literal() string {
	switch {
	case v.node == nil:
		return ""
	case v.node.kind >= listKind, v.node.kind == nullKind && v.node.text == "":
		v.mismatch("text", "put the text in quotes")
		return ""
	case v.node.kind != textKind:
		if spelling, err := json.Marshal(v.Plain()); err != nil || !v.Given() || string(spelling) != v.node.text {
			v.node.kind = textKind
		}
	}
	return v.node.text
}

// Word is Text without the space around it.
func (v Value) Word() string { return strings.TrimSpace(v.Text()) }

// Choice is the one of the choices that the value spells, in any letter case, or fallback if it is not given.
func Choice[T ~string](v Value, fallback T, choices ...T) T {
	if !v.Given() {
		return fallback
	}
	word := v.Word()
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); strings.EqualFold(word, names[i]) {
			return choice
		}
	}
	v.Fail("unknown value "+Quote(word), Suggest(word, names))
	return fallback
}

// Classes reads weakness classes: one or a list, each of which may be several with commas or semicolons between.
// A bare number is a CWE. What follows a colon, as in "CWE-79: Cross-site scripting, stored", is a title.
func (v Value) Classes() []string {
	const maxClasses = 1000
	var classes []string
	named := 0
	for _, item := range v.OneOrMore() {
		titled := false
		for class := range strings.FieldsFuncSeq(item.Text(), func(r rune) bool { return strings.ContainsRune(",;\n", r) }) {
			class = strings.TrimSpace(class)
			if !titled && class != "" && strings.Trim(class, "0123456789 ") == "" {
				class = "CWE-" + strings.Join(strings.Fields(class), " CWE-")
			}
			if number := leadingCWE(class); !titled && number != "" {
				class = "CWE-" + number
			}
			upper := strings.ToUpper(class)
			count := strings.Count(upper, "CWE") + strings.Count(upper, "HG-")
			if titled && count == 0 {
				continue
			}
			titled = strings.Contains(class, ": ")
			if meant := meantClass(upper); meant != "" {
				item.Fail("unknown class "+Quote(class), "did you mean "+meant+"?")
			}
			classes = append(classes, class)
			if named += max(1, count); named > maxClasses {
				v.Fail(fmt.Sprintf("there are more than the limit of %d classes", maxClasses), "name fewer")
				return nil
			}
		}
	}
	return classes
}

// leadingCWE is the rest of a class from its number on, if it is written as "362: Race", "#362" or MITRE's address.
func leadingCWE(class string) string {
	if _, page, found := strings.Cut(class, "cwe.mitre.org/data/definitions/"); found {
		return page
	}
	class = strings.TrimPrefix(class, "#")
	if rest := strings.TrimLeft(class, "0123456789"); rest != class && (rest == "" || strings.IndexByte(":. ", rest[0]) >= 0) {
		return class
	}
	return ""
}

// meantClass is the class that an upper-case word misspells, or "". As a class of the user's own,
// CEW-362 would take a finding out of its forced class, or a class out of the policy's.
func meantClass(class string) string {
	if number, found := strings.CutPrefix(class, "CWE-"); found {
		if meant := strings.TrimLeft(number, "OIL"); meant != number && meant != "" && strings.Trim(meant, "0123456789") == "" {
			return "CWE-" + meant // with a letter for a digit
		}
		return ""
	}
	name, _, _ := strings.Cut(class, ": ")
	for _, known := range []string{"HG-ASYNC", "HG-PARTIAL-WRITE"} {
		if name != known && IsMisspelling(name, known) && name != "HG-SYNC" {
			return known
		}
	}
	stem := strings.TrimRight(name, "0123456789")
	if stem != name && strings.TrimRight(stem, "-_: ") != "CWE" && !strings.ContainsAny(stem, "0123456789") && IsMisspelling(stem, "CWE") {
		return "CWE-" + name[len(stem):]
	}
	return ""
}

// Bool reads true or false, or their older YAML spellings.
func (v Value) Bool(fallback bool) bool {
	if !v.Given() {
		return fallback
	}
	switch strings.ToLower(v.node.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	v.mismatch("true or false", "write one of the two")
	return fallback
}

// Int reads a whole number from low to high.
func (v Value) Int(fallback, low, high int) int {
	return int(v.number(float64(fallback), float64(low), float64(high), true))
}

// Float reads a number from low to high.
func (v Value) Float(fallback, low, high float64) float64 {
	return v.number(fallback, low, high, false)
}

func (v Value) number(fallback, low, high float64, whole bool) float64 {
	if !v.Given() {
		return fallback
	}
	want := "a number"
	if whole {
		want = "a whole number"
	}
	number, ok := parseNumber(v.node.text)
	ok = ok && (!whole || number == math.Trunc(number))
	if ok && low <= number && number <= high {
		return number
	}
	remedy := fmt.Sprintf("use %s from %s to %s", want, strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64))
	if ok {
		v.Fail(Quote(v.node.text)+" is out of range", remedy)
	} else {
		v.mismatch(want, remedy)
	}
	return fallback
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if number == 0 {
		return 0, err == nil // JSON from JavaScript has no negative zero.
	}
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// Duration reads a time with its unit, such as 20s or 2m, from low to high.
func (v Value) Duration(fallback, low, high time.Duration) time.Duration {
	if !v.Given() {
		return fallback
	}
	remedy := fmt.Sprintf("use a time from %gs to %gs, with its unit", low.Seconds(), high.Seconds())
	duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.node.text, " ", "")))
	switch {
	case err != nil:
		v.mismatch("a time such as 20s", remedy)
	case duration < low || duration > high:
		v.Fail(Quote(v.node.text)+" is out of range", remedy)
	default:
		return duration
	}
	return fallback
}
