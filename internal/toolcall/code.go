package toolcall

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/toolcall/shell"
)

const (
	environment = `\b(?:os\s*\.\s*)?environ\b|\bprocess\.env\b|\bDeno\.env\b|[%$]ENV\b|\$_ENV\b|\bENVIRON\b|\bENV\b|\b(?:os\s*\.\s*)?getenv\b`
	// picked follows the environment where the code takes one variable, or only the names.
	picked = `(?:\.(?:items|values|copy|toObject|to_h|inspect)\b(?:\(\))?|\(\)|(?:\.get|\.fetch)?\s*[\[({]\s*["']?(\w+)[^\])}]*[\])}]|\.(\w+))?`

	printers = "print pprint printf println puts p echo say log error warn info dir table write dump var_dump print_r"
	// reshapers return their argument in another form.
	reshapers = "dict str repr list sorted dumps stringify entries values join format inspect String"
)

var environmentUses = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:` + environment + `)` + picked)
})

// use is a place where a program in Python, JavaScript or the like reads the environment.
type use struct {
	// name is "" where it takes the whole.
	name string
	// before and after are the rest of the statement.
	before, after string
}

// usesIn also follows a variable that is set to the environment, or to a part of it.
func usesIn(code string) []use {
	const mostUses = 1000
	if !strings.Contains(code, "env") && !strings.Contains(code, "ENV") {
		return nil
	}
	var uses []use
	for _, at := range environmentUses().FindAllStringSubmatchIndex(code, mostUses) {
		found := useAt(code, at[0], at[1])
		found.name = string(environmentUses().ExpandString(nil, "$1$2", code, at))
		if found.quoted() {
			continue
		}
		uses = append(uses, found)
		assigned, isSet := strings.CutSuffix(strings.TrimRight(strings.TrimSuffix(found.before, "dict("), " "), "=")
		if words := strings.Fields(assigned); isSet && len(words) > 0 && !strings.ContainsAny(assigned, "({=") {
			alias := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimPrefix(words[len(words)-1], "$"), "")) + `\b`)
			for _, again := range alias.FindAllStringIndex(code[at[1]:], 20) {
				later := useAt(code, at[1]+again[0], at[1]+again[1])
				if later.name = found.name; !later.quoted() && strings.IndexAny(later.after, "[.") != 0 {
					uses = append(uses, later)
				}
			}
		}
	}
	return uses
}

func useAt(code string, start, end int) use {
	const reach = 400
	before, after := code[max(0, start-reach):start], code[end:min(len(code), end+reach)]
	return use{before: before[strings.LastIndexAny(before, "\n;")+1:], after: after[:strings.IndexAny(after+"\n", "\n;")]}
}

// quoted reports whether the use is only text, in a comment or in a string that does not interpolate it.
func (u use) quoted() bool {
	inString := strings.Count(u.before, `"`)%2 == 1 || strings.Count(u.before, "'")%2 == 1
	return inString && !strings.HasSuffix(u.before, "{") || strings.HasPrefix(strings.TrimSpace(u.before), "#")
}

// tested reports whether the code only asks about the value.
func (u use) tested() bool {
	before, after := strings.Fields(u.before), strings.Fields(u.after)
	if len(after) > 0 && shell.Among(after[0], "is == != === !== ? and && else") || strings.HasPrefix(u.after, ".length") {
		return true
	}
	last := len(before) - 1
	return last >= 0 && (shell.Among(before[last], "if not") || strings.HasSuffix(before[last], "!") ||
		before[last] == "in" && !strings.Contains(u.before, "for"))
}

// receiver is the function that gets the value, or the word that its statement starts with.
func (u use) receiver() string {
	depth := 0
	for i := len(u.before) - 1; i >= 0; i-- {
		switch u.before[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth >= 0 {
				continue
			}
			depth = 0
			name := u.before[strings.LastIndexFunc(u.before[:i], isNotInName)+1 : i]
			if name != "" && !shell.Among(name, reshapers) {
				return name
			}
		}
	}
	if words := strings.FieldsFunc(u.before, isNotInName); len(words) > 0 {
		if at := slices.IndexFunc(words, func(word string) bool { return shell.Among(word, "print puts echo say for") }); at >= 0 {
			return words[at]
		}
		return words[0]
	}
	return "print" // a bare expression, as for node -p
}

func isNotInName(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

// codePrints is what an inline program would print of the environment. Posting the whole of it counts too.
func (s Secrets) codePrints(code string) Leak {
	var leak Leak
	for _, u := range usesIn(code) {
		receiver := u.receiver()
		printed := shell.Among(receiver, printers) && !strings.HasPrefix(strings.TrimSpace(u.after), "=")
		looped := receiver == "for" && (strings.Contains(code, "print") || strings.Contains(code, "console."))
		switch {
		case u.tested():
		case u.name == "":
			leak.Environment = leak.Environment || printed || looped || shell.Among(receiver, "post put send urlopen fetch request")
		default:
			leak.Value = leak.Value || printed && s.isSecret(u.name)
		}
	}
	return leak
}

// ReadsSecretVariable reports whether an inline program of the call reads a variable that is named like a secret.
func (c Call) ReadsSecretVariable() bool {
	return slices.ContainsFunc(c.Commands, func(command *shell.Command) bool {
		return command.Interprets() && slices.ContainsFunc(usesIn(command.Code.Text), func(u use) bool { return NamesSecret(u.name) })
	})
}

// printsArguments reports whether an inline program prints its command line, or text that the shell put into it.
func printsArguments(code string) bool {
	return slices.ContainsFunc([]string{"argv", "ARGV", shell.Unknown}, func(given string) bool {
		at := strings.Index(code, given)
		return at >= 0 && shell.Among(useAt(code, at, at+len(given)).receiver(), printers)
	})
}
