package toolcall

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

// likelySecrets stand for the variables that a shell's profile may set, which the hook's own process does not see.
const likelySecrets = "AWS_SECRET_ACCESS_KEY=x0X OPENAI_API_KEY=sk-x0X ANTHROPIC_API_KEY=sk-x0X " +
	"GITHUB_TOKEN=x0X X_PASSWORD=x0X X_CREDENTIALS=x0X"

// filtered is what a filter lets through of the secrets that it is given.
func (f flow) filtered(c *shell.Command, given Leak) Leak {
	if given == (Leak{}) {
		return given
	}
	valued := "-e --expression -d --delimiter -f --fields -F"
	if c.Searches() {
		valued = shell.SearchValued
	}
	options := shell.ParseOptions(c.Args, valued)
	program := cmp.Or(strings.Join(shell.Texts(options.Values("-e --regexp --expression")), "|"), options.Operand(0))
	switch {
	case c.Searches() && options.Has("-q -c -l -L --quiet --count --files-with-matches"), c.Is("sed gsed") && options.Has("-i --in-place"):
		return Leak{}
	case (given.File == "" || strings.Contains(path.Base(given.File), ".env")) && keepsOnlyNames(c, options, program):
		return Leak{}
	case c.Is("awk gawk mawk sed gsed") && (!c.Is("sed gsed") || options.Has("-n")):
		if inside, found := strings.CutPrefix(strings.TrimSuffix(program, "p"), "/"); found && strings.HasSuffix(inside, "/") {
			return f.selected(given, strings.TrimSuffix(inside, "/"), options)
		}
	case c.Searches() && !options.Has("-v --invert-match -f --file -A -B -C -z"):
		return f.selected(given, program, options)
	}
	return given
}

// keepsOnlyNames knows the ways to cut NAME=value at its equals sign.
func keepsOnlyNames(c *shell.Command, options shell.Options, program string) bool {
	is := func(flags, value string) bool {
		return slices.Equal(shell.Texts(options.Values(flags)), []string{value})
	}
	switch {
	case c.Is("cut"):
		return is("-d --delimiter", "=") && is("-f --fields", "1")
	case c.Is("awk gawk mawk"):
		_, action, _ := strings.Cut(strings.ReplaceAll(program, " ", ""), "{print$1")
		return is("-F", "=") && strings.HasSuffix(action, "}") && !strings.ContainsAny(action, "$;{")
	case c.Is("sed gsed"):
		return masksValue(program, options)
	case c.Searches() && options.Has("-o --only-matching"):
		pattern, err := compile(program, options)
		return err == nil && strings.HasPrefix(program, "^") && shell.Among(pattern.FindString("NAME=value"), "NAME NAME=")
	}
	return false
}

// masksValue tries a sed substitution on a variable.
func masksValue(program string, options shell.Options) bool {
	if len(program) < 2 || program[0] != 's' {
		return false
	}
	parts := strings.Split(program, program[1:2])
	if len(parts) != 4 {
		return false
	}
	pattern, err := compile(parts[1], options)
	replacement := strings.NewReplacer("$", "", "&", "${0}", `\1`, "${1}", `\2`, "${2}", `\`, "${0}").Replace(parts[2])
	return err == nil && !strings.ContainsAny(pattern.ReplaceAllString("NAME=\x01v0-V/=\x02", replacement), "\x01\x02")
}

// selected is what is left in the lines that match a pattern. It tries the pattern on the secret variables.
func (f flow) selected(given Leak, text string, options shell.Options) Leak {
	if given.File != "" {
		given.File, given.Value = "", true
	}
	pattern, err := compile(text, options)
	if err != nil || strings.Contains(text, shell.Unknown) {
		return given
	}
	names := strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
	lines := append(strings.Fields(likelySecrets), f.Variables...)
	given.Environment = given.Environment && (slices.ContainsFunc(names, NamesSecret) || slices.ContainsFunc(lines, pattern.MatchString))
	return given
}

// compile reads both of grep's dialects as the wider one.
func compile(pattern string, options shell.Options) (*regexp.Regexp, error) {
	pattern = strings.NewReplacer(`\|`, "|", `\(`, "(", `\)`, ")", `\+`, "+", "\n", "|").Replace(pattern)
	if strings.HasPrefix(pattern, "*") {
		pattern = "." + pattern
	}
	if options.Has("-i --ignore-case") {
		pattern = "(?i)" + pattern
	}
	return regexp.Compile(pattern)
}
