// Package redos works out, from a regular expression, the inputs that make a backtracking engine slow.
package redos

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// Exponential attacks are short, to pass limits on length. Polynomial ones have to be long.
	exponentialCount = 48
	polynomialBytes  = 100_000
	maxAttacks       = 8
	maxLoops         = 80
	maxSamples       = 6
	trialCount       = 14
)

// Attack is Prefix, then Pump Count times, then a Suffix that makes the match fail.
type Attack struct {
	Prefix, Pump string
	Count        int
	Suffix       string
}

// Text is the whole input.
func (a Attack) Text() string { return a.Prefix + strings.Repeat(a.Pump, a.Count) + a.Suffix }

// Exponential reports whether a short input is enough. A longer one makes any other attack slower.
func (a Attack) Exponential() bool { return a.Count == exponentialCount }

// Analysis is what a pattern yields.
type Analysis struct {
	// Ordinary is a short text that matches.
	Ordinary string
	// Attacks is empty if no input was found on which the work grows faster than the length.
	Attacks []Attack
}

// Analyse reads a pattern in Python's or JavaScript's syntax. It is false for one that it cannot parse.
func Analyse(pattern string) (Analysis, bool) {
	tree, err := syntax.Parse(translate(pattern), syntax.Perl)
	if err != nil {
		return Analysis{}, false
	}
	var exponential, polynomial []Attack
	found := loops(tree, "", false)
	// Code often trims its input, so each loop is also tried behind a prefix that leaves nothing optional out.
	for _, l := range loops(tree, "", true) {
		if l.prefix = cmp.Or(l.prefix, "a"); !slices.Contains(found, l) {
			found = append(found, l)
		}
	}
	for _, l := range found[:min(len(found), maxLoops)] {
		switch attack, growth := l.worst(tree); {
		case growth >= exponentialGrowth:
			attack.Count = exponentialCount
			exponential = appendNew(exponential, attack)
		case growth >= polynomialGrowth:
			attack.Count = polynomialBytes / len(attack.Pump)
			polynomial = appendNew(polynomial, attack)
		}
	}
	attacks := slices.Concat(exponential[:min(len(exponential), maxAttacks)], polynomial[:min(len(polynomial), maxAttacks)])
	return Analysis{Ordinary: samples(tree)[0], Attacks: attacks}, true
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// loop is a repetition, and a text that leads up to it.
type loop struct {
	prefix string
	body   *syntax.Regexp
}

func loops(tree *syntax.Regexp, prefix string, full bool) (found []loop) {
	if _, most := bounds(tree); most < 0 || most > trialCount {
		found = append(found, loop{prefix, tree.Sub[0]})
	}
	for _, sub := range tree.Sub {
		found = append(found, loops(sub, prefix, full)...)
		if tree.Op == syntax.OpConcat {
			texts := samples(sub)
			if texts[0] == "" && full {
				texts = texts[min(1, len(texts)-1):]
			}
			prefix += texts[0]
		}
	}
	return found
}

// How much the work grows when the pump is doubled: 2 is linear, 4 quadratic and 32 the fifth power.
const polynomialGrowth, exponentialGrowth = 2.8, 40

func (l loop) worst(tree *syntax.Regexp) (worst Attack, most float64) {
	pumps := samples(l.body)
	if l.prefix != "" {
		// A search starts again at each copy of the prefix.
		pumps = append(pumps, l.prefix, l.prefix+pumps[0])
	}
	for _, pump := range slices.DeleteFunc(pumps, func(pump string) bool { return pump == "" }) {
		for _, suffix := range []string{"!", "\n!", "a", " ", "", "\n\n"} {
			work := func(count int) float64 { return float64(steps(tree, l.prefix+strings.Repeat(pump, count)+suffix)) }
			long := work(2 * trialCount)
			attack := Attack{Prefix: l.prefix, Pump: pump, Suffix: suffix}
			if long >= maxSteps {
				return attack, exponentialGrowth
			}
			// The margin keeps the plainest of attacks that are as good as each other.
			if growth := long / work(trialCount); growth > most*1.2 {
				worst, most = attack, growth
			}
		}
	}
	return worst, most
}

// bounds is 1 and 1 for what is no repetition. No upper bound is -1.
func bounds(tree *syntax.Regexp) (least, most int) {
	switch tree.Op {
	case syntax.OpStar:
		return 0, -1
	case syntax.OpPlus:
		return 1, -1
	case syntax.OpQuest:
		return 0, 1
	case syntax.OpRepeat:
		return tree.Min, tree.Max
	}
	return 1, 1
}

// samples gives a few texts that match, the plainest first.
func samples(tree *syntax.Regexp) (found []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		return []string{string(tree.Rune)}
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		for _, r := range "a1 A.-_/,\n" {
			if accepts(tree, r) {
				found = append(found, string(r))
			}
		}
		if found == nil && len(tree.Rune) > 0 {
			found = []string{string(tree.Rune[0])}
		}
	case syntax.OpAlternate, syntax.OpCapture:
		for _, sub := range tree.Sub {
			found = append(found, samples(sub)...)
		}
	case syntax.OpConcat:
		found = []string{""}
		for _, sub := range tree.Sub {
			var longer []string
			for _, tail := range samples(sub) {
				for _, head := range found {
					longer = appendNew(longer, head+tail)
				}
			}
			found = longer[:min(len(longer), maxSamples)]
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		least, _ := bounds(tree)
		if least == 0 {
			found = []string{""}
		}
		for _, sample := range samples(tree.Sub[0]) {
			found = append(found, strings.Repeat(sample, max(least, 1)))
		}
	}
	if found == nil {
		return []string{""}
	}
	return found[:min(len(found), maxSamples)]
}
