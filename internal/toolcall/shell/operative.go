package shell

import (
	"strings"
)

// Operative returns the command's words, less those that are only talk: messages, search terms, text to print.
func (c *Command) Operative() []string {
	words := append(Texts(c.Assignments), c.Name)
	switch {
	case c.Is("git gh"):
		options := ParseOptions(c.Args, gitProse+" -t -b")
		if options.Operand(0) != "grep" {
			words = append(words, Texts(options.Operands)...)
		}
	case c.Is(searchers), c.Is("sed gsed awk gawk mawk jq yq"):
		for _, arg := range c.Args {
			if strings.HasPrefix(arg.Text, "--include") {
				words = append(words, arg.Text)
			}
		}
	case c.Is(interpreters):
		words = append(append(words, Texts(c.Args)...), c.Code.Text)
	case !c.Wraps && !c.Is(talkers):
		words = append(words, Texts(c.Args)...)
	}
	return words
}
