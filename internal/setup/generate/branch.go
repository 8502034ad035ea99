package generate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/setup/source"
)

// answer is what a test gives for an input. They are ordered so that "and" is the least, and "or" the greatest.
type answer int

const (
	no answer = iota - 1
	maybe
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// checkBranches marks the tests that may keep every input from the flagged line, where a miss would refute a real bug.
func (p *plan) checkBranches(line int) {
	conditions := slices.DeleteFunc(p.source.Conditions(p.fn, line), func(c source.Condition) bool {
		// Whoever gave both kinds of input has chosen them for the tests on the input.
		chosen := p.Given.HasAttacks() && p.Given.Benign != "" && slices.Contains(pattern(`\w+`).FindAllString(c.Text, -1), p.attacked().Name)
		return chosen || p.isRefusal(c.Exit)
	})
	unmet := conditions
	for _, input := range append([]string{p.Benign}, p.Attacks...) {
		left := slices.DeleteFunc(slices.Clone(conditions), func(c source.Condition) bool { return p.evaluate(c.Text, input) == answerOf(c.Wanted) })
		if len(left) < len(unmet) {
			unmet = left
		}
	}
	for _, c := range unmet {
		p.gap("line %d runs only if `%s` on line %d is %t: see that the inputs and the call make it so, or a miss refutes nothing", line, c.Text, c.Line, c.Wanted)
	}
}

// isRefusal recognises a return after which the script does not call the input served.
func (p *plan) isRefusal(exit string) bool {
	switch {
	case exit == "":
		return false
	case p.Served != served:
		return true
	case p.source.Language == source.Go:
		return strings.Contains(p.fn.Result, "error") && !pattern(`(^return|\bnil)\s*(//.*)?$`).MatchString(exit)
	case p.source.Language == source.C:
		return p.Script.Result != "" && pattern(`^return\s*(NULL|-)`).MatchString(exit)
	}
	return pattern(`\breject\(|\((new \w*Error|err)`).MatchString(exit)
}

func (p *plan) evaluate(test, input string) answer {
	test = strings.TrimSpace(test)
	if inner := submatch(`^\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)$`, test); inner != "" {
		return p.evaluate(inner, input)
	}
	for i, operator := range []string{` or |\|\|`, ` and |&&`} {
		for _, at := range pattern(operator).FindAllStringIndex(test, -1) {
			if left := test[:at[0]]; strings.Count(left, "(") == strings.Count(left, ")") {
				answers := []answer{p.evaluate(left, input), p.evaluate(test[at[1]:], input)}
				return []answer{slices.Max(answers), slices.Min(answers)}[i]
			}
		}
	}
	if operand := submatch(`^(?:not |!)(.+)`, test); operand != "" {
		return -p.evaluate(operand, input)
	}
	if positive := strings.NewReplacer("!==", "==", "!=", "==", " is not ", " is ", " not in ", " in ").Replace(test); positive != test {
		return -p.evaluate(positive, input)
	}
	if operand := submatch(`^(.+?)\s*(?:===?| is )\s*(?:None|nil|NULL|null|undefined)$`, test); operand != "" {
		return -p.evaluate(operand, input)
	}
	return cmp.Or(p.testOfInput(test, input), p.testOfSurroundings(test))
}

// testOfInput answers the usual tests of a text.
func (p *plan) testOfInput(test, input string) answer {
	name := regexp.QuoteMeta(p.attacked().Name)
	spell := strings.NewReplacer("INPUT", name, "TEXT", `["']([^"'\\]*)["']`, " ", `\s*`).Replace
	for form, holds := range map[string]func(input, text string) bool{
		`INPUT\.starts[wW]ith\(TEXT\)`: strings.HasPrefix, `\w+\.HasPrefix\(INPUT, TEXT\)`: strings.HasPrefix,
		`INPUT\.ends[wW]ith\(TEXT\)`: strings.HasSuffix, `\w+\.HasSuffix\(INPUT, TEXT\)`: strings.HasSuffix,
		`TEXT in INPUT`: strings.Contains, `INPUT\.includes\(TEXT\)`: strings.Contains, `(?:\w+\.Contains|strstr|strchr)\(INPUT, TEXT\)`: strings.Contains,
		`INPUT ===? TEXT`: isSame, `strcmp\(INPUT, TEXT\) == 0`: isSame, `strncmp\(INPUT, TEXT, \d+\) == 0`: strings.HasPrefix,
		`(?:INPUT|INPUT\.(?:strip|trim)\(\)|isinstance\(INPUT, str\)|typeof INPUT ===? ["']string["'])()`: func(input, _ string) bool { return input != "" },
	} {
		if match := pattern("^" + spell(form) + "$").FindStringSubmatch(test); match != nil {
			return answerOf(holds(input, match[1]))
		}
	}
	if match := pattern(spell(`^(?:(?:len|strlen)\(INPUT\)|INPUT\.length) ([<>=]+) (\w+)$`)).FindStringSubmatch(test); match != nil {
		if limit, err := strconv.Atoi(cmp.Or(p.trace.Constants[match[2]], match[2])); err == nil {
			return answerOf(strings.Contains(match[1], []string{"<", "=", ">"}[1+cmp.Compare(len(input), limit)]))
		}
	}
	return maybe
}

func isSame(a, b string) bool { return a == b }

// testOfSurroundings answers the tests whose outcome the script and its setup decide.
func (p *plan) testOfSurroundings(test string) answer {
	code := p.source.Code(p.fn)
	switch at := slices.IndexFunc(p.fn.Params, func(param source.Param) bool { return param.Name == test }); {
	case among(test, "err error"):
		return no
	case at >= 0 && p.roles[at] != leftOut:
		return yes
	case at >= 0:
		if fallback := submatch(`\b`+regexp.QuoteMeta(test)+`\b[^,=)]*=\s*(\w+)`, code); among(strings.ToLower(fallback), "true false none null") {
			return answerOf(strings.EqualFold(fallback, "true"))
		}
	case pattern(identifier).MatchString(test) && pattern(`\b`+regexp.QuoteMeta(test)+`\s*=[^;]*\b(malloc|calloc|strdup)\(`).MatchString(code):
		return yes
	case p.Is(pathTraversal) && pattern(`\b(isfile|is_file|exists|existsSync)\([^=]*\)$`).MatchString(test):
		return answerOf(!p.writesFile())
	}
	return maybe
}
