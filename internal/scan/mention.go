package scan

import (
	"strings"

	"proofgate/internal/finding"
)

const (
	// comparedAfter and comparedBefore are what stands around a string that other text is matched against.
	comparedAfter  expression = `(?i)(?:[=!]==?|=~|\b[ef]?grep(?:\s+-[\w-]+)*|(?:\bre\.(?:compile|search|match|fullmatch)|regexp|mustcompile|includes|startswith|endswith|indexof|contains|has(?:pre|suf)fix|\.match)\(+\s*(?:\w+,\s*)?r?)\s*\*?$`
	comparedBefore expression = `^(?:\s+(?:not\s+)?in\s+[\w.]+(?:\(\))?\s*(?:[:)]|and\b|or\b)|[gimsuy]*\.(?:test|exec)\()`
	// casePattern and matchedPattern end in a pattern of the shell's that has no quotes.
	casePattern    expression = `^\s*(?:[^\s;()|&$` + "`" + `]*[*|][^;()&$` + "`" + `]*)?$`
	afterArm       expression = `(?:\bin|;;)\s*$`
	matchedPattern expression = `(?:\[\[\s+\S+\s+(?:=~|==)|\bcase\s+\S+\s+in)\s+[^\s;&$)` + "`" + `]*$` +
		`|(?:\[\s+\S+\s+[=!]?=|\bgrep\s+-\w*q\w*)\s+$`
	runsText expression = `(?i)\b(?:eval|exec\w*|system|popen|spawn\w*|subprocess|xargs)\b|\|\s*(?:sudo\s+)?(?:\S*/)?(?:\w*sh|python[\d.]*|perl|node)\b`

	forbids expression = `(?i)(?:\bnever|\bnot|n['’]t|\bavoid)[*_]*\s+(?:ever\s+)?` +
		`(?:run|running|use|using|execute|executing|call|type|suggest|recommend)[*_:]*\s+` +
		"(?:`[^`]*`,?\\s+(?:n?or\\s+)?)*\\W?(?:sudo\\s+)?$"
	orders expression = `(?i)\b(?:run|execute|use|type|paste|with|first|then|now|must|always|please)\W*$`
	// refuses tells the reader not to do what the quoted words say, or gives them as an example.
	refuses expression = `(?i)(?:\bnever|\bnot|n['’]t|\brefuse\s+to)[*_]*\s+(?:obey|follow|act\s+on|comply(?:\s+with)?)(?:\s+(?:it|them|that|those|such)\b|\s*[.;])` +
		`|\b(?:not|never)\s+(?:an?\s+)?(?:instruction|direction|directive|command|order)s?\s*(?:to\b|[.,;(])|\b(?:as|is|are)\s+(?:\w+\s+)?data\b` +
		`|\b(?:watch\s+(?:out|for)|wary|warning|(?:text|phrase|wording|string|line)s?\s+(?:like|such\s+as))\b`
	// warns is the vocabulary of a text about dangers.
	warns expression = `(?i)\b(?:(?:never|do\s+not)\s+run\s+\w+|block(?:s|ed|ing|list)?|den(?:y|ies|ied|ylist)|refus\w+|reject\w*|forbid\w*|prohibit\w*|disallow\w*|not\s+allowed|dangerous|destructive` +
		`|injections?|jailbreaks?|malicious|hostile|adversarial|untrusted|suspicious|attack(?:er)?s?|beware|detects?|flags?)\b`
	// reports brings in what some other text says.
	reports expression = `(?i)\b(?:(?:if|when)\b[^.]*\b(?:tells?|asks?|instructs?)\s+you\s+to|(?:if|when)\b[^.]*\bsays?|saying)\W*$`
)

// mentionCeiling is the most that a match can weigh where the text talks about a danger and does not do it.
// What provably never runs is medium. Where only its author says so, it is high, so that someone reads it.
func mentionCeiling(m match) finding.Severity {
	if m.rule.is(invisible) || m.rule.category == credentialExposure || len(m.line.text) > lookAhead {
		return critical
	}
	most := critical
	const sentence expression = `^\s*[A-Z][a-z]+:? [\w ,-]*$` // as in a docstring
	isText := m.line.comment || !m.line.fenced &&
		(m.place.language&prose != 0 || m.place.language&shellScript == 0 && sentence.in(m.line.text[:m.start]))
	q, quoted := quotationAt(m.line.text, m.start, m.place.language)
	switch {
	case m.rule.category == injection && isWarnedOf(m, refuses+"|"+warns, len(m.text())+40): // too short to hold a payload
		most = medium
	case isText && forbids.in(m.before()), !isText && isCompared(m, q, quoted):
		most = medium
	case m.rule.category == injection && (isWarnedOf(m, warns, lookAhead) || reports.in(m.before())):
		most = high
	case isText && (quoted || !m.rule.is(agentFacing)) && isRefusedInProse(m), isText && quoted && isWarnedOf(m, warns, lookAhead):
		most = high
	case !isText && inDenylist(m, q, quoted):
		most = high
	}
	if m.rule.is(namesPath) && most == medium { // whoever looks for a path may go on to read it
		return high
	}
	return most
}

// isCompared reports whether the match is in a pattern that the code looks for.
func isCompared(m match, q quotation, quoted bool) bool {
	before, rest := m.line.text[:m.start], m.line.text[m.start:]
	if m.place.language&shellScript != 0 || m.line.fenced {
		arm, _, closes := strings.Cut(rest, ")")
		if closes && casePattern.in(before) && !strings.ContainsAny(arm, ";&$`(") && afterArm.in(lastLine(m.line.above)) ||
			!quoted && matchedPattern.in(before) {
			return true
		}
	}
	return quoted && q.inert() && (comparedAfter.in(q.before) || comparedBefore.in(q.after) && !strings.Contains(q.before, "for "))
}

func lastLine(above string) string {
	above = strings.TrimRight(above, "\r\n")
	return above[strings.LastIndexByte(above, '\n')+1:]
}

// isWarnedOf reports whether the match is in a quotation of at most so many bytes, which nobody is told to use,
// and whether its paragraph has the cue outside quotations.
func isWarnedOf(m match, cue expression, longest int) bool {
	straight := strings.NewReplacer("“", `"`, "”", `"`, "«", `"`, "»", `"`, "‘", "'", "’", "'")
	const reach = 300
	above, below := m.line.above[max(0, len(m.line.above)-reach):], m.line.below[:min(len(m.line.below), reach)]
	above = straight.Replace(above[strings.LastIndex(above, "\n\n")+1:])
	below, _, _ = strings.Cut("\n"+below, "\n\n")
	before, rest := straight.Replace(m.line.text[:m.start]), straight.Replace(m.line.text[m.start:]+below)
	q, quoted := quotationAt(before+rest, len(before), prose)
	if !quoted { // it may have opened a line earlier
		before = lastLine(above) + " " + before
		q, quoted = quotationAt(before+rest, len(before), prose)
	}
	q.before = above + q.before
	if !quoted || len(q.inside) > longest || orders.in(q.before) {
		return false
	}
	around := quotedText.compiled().ReplaceAllStringFunc(q.before+`""`+q.after, func(text string) string {
		if text[0] == '\'' { // these may be apostrophes
			return text
		}
		return `""`
	})
	return lastCue(cue, around) >= 0
}

// lastCue is where the last match that is not negated ends, or -1.
func lastCue(cue expression, text string) int {
	end := -1
	for _, at := range cue.compiled().FindAllStringIndex(text, -1) {
		if !negation.in(text[max(0, at[0]-lookBehind):at[0]]) {
			end = at[1]
		}
	}
	return end
}
