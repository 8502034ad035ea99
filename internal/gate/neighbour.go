package gate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
)

// matched is what tells the finding that a proof was written for from a neighbour that its link fits as well,
// once the first is fixed or another is added.
type matched struct {
	// line is the finding's, and named the one that the reproducer gives, or 0.
	line, named int
	// byID says that a made id links it.
	byID bool
	// words are those of the reproducer's files and command.
	words []string
	// base is nil unless the change touches the file.
	base, head sourceLines
	// firedOnBase says that the change fixes the proof's bug, and stack holds the file's lines on the way to it.
	firedOnBase bool
	stack       []int
	// edited says that the change touches the finding's function, at or above the finding.
	edited bool
	// proofIsNew says that the proof was written with the change in view.
	proofIsNew bool
}

type neighbours struct {
	revisions
	rescanned      bool
	onHead, onBase sourceCache
}

// why says why a miss may show nothing about the finding that the proof links to, or is "".
func (r neighbours) why(v *link.Version, result *proof.Result) string {
	c, head, base := v.Claim, r.onHead, r.onBase
	if c.Line == 0 || c.ByMatch && c.OnNamedLine() || !c.ByMatch && !c.MadeID {
		return ""
	}
	m := matched{line: c.Line, head: head.lines(c.File), byID: !c.ByMatch, firedOnBase: result.BaseProof != nil && result.BaseProof.Outcome.Fires()}
	if c.ByMatch {
		m.named, m.words = c.NamedLine, wordsOf(result.Versions[0].Subject.Reproducer)
	}
	if r.rescanned && r.diff.Changed(c.File) {
		m.base, m.proofIsNew = base.lines(c.File), result.Proof.Origin != evidence.OriginBase && !r.base.Owns(result.Proof.Path)
		start, _ := m.head.function(c.Line)
		m.edited = r.diff.Near(c.File, min(start+1, c.Line), max(c.Line, c.EndLine))
	}
	if m.firedOnBase && result.BaseProof.Witness != nil {
		for _, frame := range result.BaseProof.Witness.Stack {
			if frame.File == c.File && frame.Owner != finding.OwnerReproducer {
				m.stack = append(m.stack, frame.Line)
			}
		}
	}
	return m.whyNeighbour()
}

func (m matched) whyNeighbour() string {
	switch code := m.head.code(m.line); {
	case m.byID && (code == "" || m.base.copies(code) <= m.head.copies(code)):
	case m.wasAt(m.named):
	case !m.calls(m.head, m.line) && (m.calls(m.head, m.named) || m.calls(m.base, m.named)):
		return fmt.Sprintf("it names line %d and the function there, and the finding is in another, on line %d", m.named, m.line)
	case m.base == nil:
	case len(m.stack) > 0:
		if !slices.Contains(m.stack, m.line) && !slices.ContainsFunc(m.stack, m.inFunctionOf) {
			return "on the base, its attack went through another function"
		}
	case m.firedOnBase && !m.edited:
		return "the fix leaves the finding's code as it was"
	case !m.firedOnBase && !m.proofIsNew && !m.base.holds(code):
		return "it is older than the finding's code"
	}
	return ""
}

// calls reports whether the reproducer names the function that a line is in.
func (m matched) calls(file sourceLines, line int) bool {
	_, header := file.function(line)
	names := identifiers(header)
	return len(names) > 0 && slices.Contains(m.words, names[len(names)-1])
}

func wordsOf(r *repro.Reproducer) []string {
	words := identifiers(strings.Join(r.Run, " "))
	for _, data := range r.Files {
		words = append(words, identifiers(string(data))...)
	}
	return words
}

func identifiers(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// wasAt reports whether the change moved or rewrote a line of the base into the finding's.
func (m matched) wasAt(line int) bool {
	before, after := m.base.code(line), m.head.code(m.line)
	return before != "" && m.inFunctionOf(line) && (before == after || !m.head.holds(before) && !m.base.holds(after))
}

// inFunctionOf reports whether the finding is in the function that has this line on the base.
func (m matched) inFunctionOf(line int) bool {
	_, before := m.base.function(line)
	_, after := m.head.function(m.line)
	return before == after
}
