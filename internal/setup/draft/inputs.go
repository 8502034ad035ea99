package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/repro"
)

const (
	maxAttacks = 10
	// maxAttackBytes leaves out the class's attacks that nobody would want to read.
	maxAttackBytes = 1000
)

func attacksOf(class payload.Class, e entry, ordinary string) []payload.Attack {
	if !class.HasAttacks() {
		return nil
	}
	statement := e.Statement(e.line)
	return class.Attacks(payload.Context{Lang: string(e.Language), Ordinary: ordinary, Source: e.Text(statement), Patterns: e.Patterns(statement)})
}

// withInputs gives a template the author's attacks, the class's that have the same oracle, and a benign input.
func withInputs(d repro.Draft, class payload.Class, e entry, given Given) repro.Draft {
	own := attacksOf(class, e, given.Benign)
	if own == nil && (!class.HasAttacks() || given.Attacks == nil) {
		d.Oracle = oracle.Spec{Type: oracle.ArbitraryAssertion, Params: oracle.Params{Assert: &oracle.Assertion{StdoutIncludes: repro.FillInMarker}}}
		d.Comments = append(d.Comments, gap("write the attacks, and the oracle that sees their effect"))
	} else {
		d.Oracle = payload.OracleFor(strings.Join(given.Attacks[:min(1, len(given.Attacks))], ""), own)
	}
	for _, text := range given.Attacks {
		d.Attacks = append(d.Attacks, repro.DraftInput(text))
	}
	for _, a := range own {
		fits := a.Oracle.Type == d.Oracle.Type && len(a.Text) <= maxAttackBytes && (d.Requests != nil || !a.Series())
		if fits && len(d.Attacks) < len(given.Attacks)+maxAttacks && !slices.Contains(given.Attacks, a.Text) {
			d.Attacks = append(d.Attacks, repro.DraftInput(a.Text))
		}
	}
	if d.Attacks == nil {
		d.Attacks = []repro.DraftInput{repro.FillInMarker}
	}
	d.Benign = &repro.DraftBenign{Input: repro.DraftInput(cmp.Or(given.Benign, "ordinary"))}
	return d
}

// checkAttacks refuses an advisory's input that still has its own goal, such as /etc/passwd, which no oracle watches.
func checkAttacks(given []string, class payload.Class, e entry) error {
	own := attacksOf(class, e, "")
	if len(own) == 0 || repro.Placeholders(own[0].Text) == nil {
		return nil
	}
	for _, attack := range given {
		if isBinary(attack) || !slices.ContainsFunc(repro.Placeholders(attack), repro.Placeholder.PerAttempt) {
			return fmt.Errorf("the attack %s is no text with %s in it, so %s could not see it work\nput that in place of the file or address that it aims at",
				decode.Quote(attack), repro.Placeholders(own[0].Text)[0], own[0].Oracle.Type)
		}
	}
	return nil
}

func isBinary(input string) bool { return !utf8.ValidString(input) || strings.Contains(input, "\x00") }
