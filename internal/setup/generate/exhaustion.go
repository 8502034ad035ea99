package generate

import (
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/payload/redos"
	"proofgate/internal/repro"
	"proofgate/internal/setup/source"
)

// repetition is an input that the script expands, since the longest would not fit an argument.
func repetition(a redos.Attack) string {
	return repro.Escape(fmt.Sprintf("[%s, %s, %d, %s]", quote(a.Prefix), quote(a.Pump), a.Count, quote(a.Suffix)))
}

func unrepeated(text string) string { return repetition(redos.Attack{Prefix: text}) }

func (p *plan) planPattern() {
	p.Oracle = oracle.ResourceExhaustion
	benign := ordinary
	for _, expression := range p.patterns() {
		analysis, _ := redos.Analyse(expression)
		if len(p.Attacks) == 0 && analysis.Ordinary != "" {
			benign = analysis.Ordinary
		}
		for _, attack := range analysis.Attacks {
			if !slices.Contains(p.Attacks, repetition(attack)) {
				p.Attacks = append(p.Attacks, repetition(attack))
			}
		}
	}
	if len(p.Attacks) == 0 && !p.Given.HasAttacks() {
		p.gap("no input was found on which the function's patterns backtrack: write one, as [prefix, text to repeat, count, suffix]")
		p.Attacks = []string{repetition(redos.Attack{Pump: "a", Count: 48, Suffix: "!"})}
	}
	p.Benign = unrepeated(benign)
}

// patterns lists the regular expressions that the function spells out or names.
func (p *plan) patterns() (found []string) {
	for _, c := range p.trace.Calls {
		isPattern := c.Named("RegExp", "compile", "match", "fullmatch", "search", "sub", "subn", "findall", "finditer") || c.Name == "re.split"
		if isPattern && len(c.Args) > 0 {
			found = append(found, c.Args[0])
		}
	}
	for _, fn := range p.source.Reach(p.fn) {
		for _, word := range fn.Words() {
			found = append(found, p.trace.Constants[word])
		}
	}
	found = slices.DeleteFunc(found, func(text string) bool { return text == "" || strings.ContainsAny(text, source.Input+source.Unknown) })
	for i, text := range found {
		if strings.Contains(text, "\n") && pattern(`re\.(VERBOSE|X)\b`).MatchString(p.source.Text) {
			found[i] = "(?x)" + text
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
