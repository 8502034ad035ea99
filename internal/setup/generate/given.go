package generate

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
)

// maxArgumentBytes is well within what one argument of a command can hold.
const maxArgumentBytes = 64 << 10

// Given is what the author knows and the source does not say. Any part may be empty.
type Given struct {
	// Attacks go before the class's own, and Benign replaces its ordinary input.
	Attacks []string
	Benign  string
	// Package is the dependency with the bug, and CallFile and CallLine the place in the function that reaches it.
	Package, CallFile string
	CallLine          int
	// Serve is the command that starts a server on Port, and Request is "METHOD TARGET BODY".
	Serve, Request string
	Port           int
}

// HasAttacks reports whether the author gave any.
func (g Given) HasAttacks() bool { return len(g.Attacks) > 0 }

// attackGap asks for attacks, unless the author gave some.
func (p *plan) attackGap(text string) {
	if !p.Given.HasAttacks() {
		p.gap("%s", text)
	}
}

// takeGivenInputs adds the author's inputs, spelt as the script reads them.
func (p *plan) takeGivenInputs(spell func(string) string) {
	var attacks []string
	for _, attack := range p.Given.Attacks {
		attacks = append(attacks, spell(attack))
	}
	for _, attack := range p.Attacks {
		if !slices.Contains(attacks, attack) && (attack != repro.FillInMarker || !p.Given.HasAttacks()) {
			attacks = append(attacks, attack)
		}
	}
	if p.Attacks = attacks; p.Given.Benign != "" {
		p.Benign, p.Served = spell(p.Given.Benign), served
	}
}

// checkGivenAttacks refuses an advisory's payload that still has its own goal, such as /etc/passwd, which the oracle does not watch.
func (p *plan) checkGivenAttacks() error {
	var goals []string
	switch p.Oracle {
	case oracle.CommandExecution, oracle.FilesystemMutation:
		goals = []string{"{{CANARY}}"}
	case oracle.FileDisclosure:
		goals = []string{"{{SECRET_FILE}}"}
	case oracle.OutboundCallback:
		goals = []string{"{{CALLBACK_URL}}", "{{NONCE}}"}
	default:
		return nil
	}
	for _, attack := range p.Given.Attacks {
		if isBinary(attack) || !slices.ContainsFunc(goals, func(goal string) bool { return strings.Contains(attack, goal) }) {
			return fmt.Errorf("the attack %s is no text with %s in it, so %s could not see it work\nput that in place of the file or address that it aims at",
				decode.Quote(attack), goals[0], p.Oracle)
		}
	}
	return nil
}

func verbatim(text string) string { return text }

func isBinary(input string) bool { return !utf8.ValidString(input) || strings.Contains(input, "\x00") }

// ReadsFile reports whether some input cannot be an argument, so that the script takes each from a file.
func (p *plan) ReadsFile() bool {
	return slices.ContainsFunc(append([]string{p.Benign}, p.Attacks...), func(input string) bool { return isBinary(input) || len(input) > maxArgumentBytes })
}

func (p *plan) inputArgument() string {
	if p.ReadsFile() {
		return "{{INPUT_FILE}}"
	}
	return "{{INPUT}}"
}

// inputValue writes an input as YAML.
func inputValue(input string) string {
	if isBinary(input) {
		return "{base64: " + quote(base64.StdEncoding.EncodeToString([]byte(input))) + "}"
	}
	return scalar(input)
}
