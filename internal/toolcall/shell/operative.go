package shell

import (
	"slices"
	"strings"
)

// Operative returns the command's words, less those that are only talk: messages, search terms, text to print.
func (c *Command) Operative() []string {
	words := append(Texts(c.Assignments), c.Program)
	switch {
	case c.Is("git gh pytest jest vitest mocha"):
		options := ParseOptions(c.Args, gitProse+" -t -b -k -C -c")
		if options.Operand(0) != "grep" {
			words = append(words, Texts(append(options.Operands, options.Values("-C -c")...))...)
		}
	case c.Is("perl") && strings.HasPrefix(c.Code.Text, "s/") && strings.HasSuffix(strings.TrimRight(c.Code.Text, "gims;"), "/"):
	case c.Is(searchers), c.Is(scriptedFilters):
		for _, arg := range Texts(c.Args) {
			if strings.HasPrefix(arg, "--include") || c.Is("awk gawk mawk") && (strings.Contains(arg, "system(") || strings.Contains(arg, "getline")) {
				words = append(words, arg)
			}
		}
	case c.Name == "", c.Wraps, c.Is(talkers), c.Is("apply_patch"):
	case c.Is(interpreters):
		_, code := c.Said()
		words = append(words, slices.DeleteFunc(Texts(c.Args), func(arg string) bool { return arg == c.Code.Text })...)
		words = append(words, code)
	case c.Filters(), c.Is("patch wc read"):
		words = append(words, Texts(c.Args)...)
	default: // a program such as ssh may run its input
		words = append(append(words, Texts(c.Args)...), c.Stdin.Text)
	}
	return words
}

// Filters reports whether the program prints the text that it is given, or a part or another form of it.
func (c *Command) Filters() bool {
	return c.Is(readers) || c.Is(searchers) || c.Is(scriptedFilters) || c.Is("od hexdump strings tr tee shuf envsubst openssl gzip")
}

// Searches reports whether the program is grep or one of its kin.
func (c *Command) Searches() bool { return c.Is(searchers) }

// Transfers reports whether the program talks to the network.
func (c *Command) Transfers() bool {
	return c.Is("curl wget wget2 fetch http https xh aria2c lynx nc ncat")
}

// Interprets reports whether the program runs code in another language than the shell's.
func (c *Command) Interprets() bool { return c.Is(interpreters) && !c.Wraps }

// ScriptFile returns the file that the command would run as a program, if it may be one.
func (c *Command) ScriptFile() string {
	if c.Is(interpreters) || c.Is(shells) || c.Is("source .") {
		return ParseOptions(c.Args, "").Operand(0)
	}
	return c.Program
}
