package payload

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/payload/redos"
)

// Context is what is known of an input's way to the place. Any part may be left out.
type Context struct {
	// Lang is python, javascript or go.
	Lang string
	// Ordinary is an input that the code accepts. Attacks hold it as it is, so escape what looks like a placeholder.
	Ordinary string
	// Before and After are the text around the marker where it arrived.
	Before, After string
	// Sink and Call are the witness's kind and name of the call that got it.
	Sink, Call string
	// Source is the flagged statement.
	Source string
	// Patterns are the regular expressions that the statement uses.
	Patterns []string
	// Addresses are those that the statement's file spells out, which the code may allow.
	Addresses []string
}

// AddressesIn finds the first few strings in a source file that look like a host, with its path and without its scheme.
func AddressesIn(source string) (addresses []string) {
	const most = 6
	address := regexp.MustCompile("[\"'`](https?://)?\\.?((?:[a-z0-9-]+\\.)+[a-z]{2,}(?:/[\\w./-]*)?)[\"'`]")
	all := address.FindAllStringSubmatch(source, -1)
	// One with no scheme may be a file's name.
	slices.SortStableFunc(all, func(a, b []string) int { return min(len(b[1]), 1) - min(len(a[1]), 1) })
	for _, found := range all {
		if len(addresses) < most && !slices.Contains(addresses, found[2]) {
			addresses = append(addresses, found[2])
		}
	}
	return addresses
}

// Attack is one input, and the oracle that sees its effect.
type Attack struct {
	// Text has placeholders.
	Text   string
	Oracle oracle.Spec
	// Structured says that Text is JSON, and meant as the value that it spells: an object or a list, and no string.
	// It may be sent as text all the same, to code that parses it.
	Structured bool
	// Pumped is how a slow Text is made, for a script that would rather repeat it than be handed it.
	Pumped *redos.Attack
}

// Callback reports whether the attack needs network: callback.
func (a Attack) Callback() bool { return a.Oracle.Mechanism() == oracle.ByCallback }

// Series reports whether only the replies to a series of requests can show the effect.
func (a Attack) Series() bool { return strings.Contains(a.Text, "{{CONDITION}}") }

// OracleFor is the oracle for someone's own attack: that of the first of the class's with the same goal, such as {{CANARY}}.
func OracleFor(text string, ofClass []Attack) oracle.Spec {
	for _, a := range ofClass {
		for _, goal := range []string{"{{CANARY", "{{SECRET_FILE}}", "{{CALLBACK_", "{{EXPRESSION", "{{NONCE}}"} {
			if strings.Contains(text, goal) && strings.Contains(a.Text, goal) {
				return a.Oracle
			}
		}
	}
	if len(ofClass) == 0 {
		return oracle.Spec{Type: oracle.ResourceExhaustion}
	}
	return ofClass[0].Oracle
}

func judgedBy(judge oracle.Type, texts ...string) []Attack {
	attacks := make([]Attack, len(texts))
	for i, text := range texts {
		attacks[i] = Attack{Text: text, Oracle: oracle.Spec{Type: judge}}
	}
	return attacks
}

func distinct(attacks []Attack) (kept []Attack) {
	for _, a := range attacks {
		if !slices.ContainsFunc(kept, func(k Attack) bool { return k.Text == a.Text && k.Oracle.Type == a.Oracle.Type }) {
			kept = append(kept, a)
		}
	}
	return kept
}

// each puts an effect in place of the § in each form.
func each(effect string, forms ...string) []string {
	texts := make([]string, len(forms))
	for i, form := range forms {
		texts[i] = strings.ReplaceAll(form, "§", effect)
	}
	return texts
}

// extension is the benign input's, if it looks like a file's name. Code often insists on it.
func (c Context) extension() string {
	ending := path.Ext(c.Ordinary)
	if len(ending) < 2 || len(ending) > 9 || strings.Trim(strings.ToLower(ending[1:2]), letters) != "" ||
		strings.Trim(strings.ToLower(ending[1:]), letters+"0123456789") != "" {
		return ""
	}
	return ending
}

const letters = "abcdefghijklmnopqrstuvwxyz"

// nesting is what is open where some code ends.
type nesting struct {
	// quote is "" outside a string, and closers are the brackets that would end the code, innermost first.
	quote, closers string
}

// nestingAfter reads code whose strings are in one of the quotes.
func nestingAfter(code, quotes string, backslashes bool) (n nesting) {
	for i := 0; i < len(code); i++ {
		switch char := code[i : i+1]; {
		case char == `\` && backslashes:
			i++
		case n.quote != "":
			if char == n.quote {
				n.quote = ""
			}
		case strings.Contains(quotes, char):
			n.quote = char
		case strings.ContainsAny(char, "([{"):
			n.closers = strings.NewReplacer("(", ")", "[", "]", "{", "}").Replace(char) + n.closers
		default:
			n.closers = strings.TrimPrefix(n.closers, char)
		}
	}
	return n
}

// quoteOrder puts the quote that is open first. With nothing known, that is none.
func quoteOrder(open string, quotes ...string) []string {
	return append([]string{open}, slices.DeleteFunc(quotes, func(quote string) bool { return quote == open })...)
}
