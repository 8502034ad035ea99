package library

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/place"
)

const (
	maxExampleFiles = 60
	maxExamples     = 12
	maxExampleText  = 300
)

// manual is what a package's README, tests, examples and type declarations say about calling it.
type manual struct {
	calls []place.Call
	// declarations is the text of its .d.ts files.
	declarations string
}

func isExample(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.HasPrefix(base, "readme") || place.IsTest(name) || strings.Contains("/"+name, "/example")
}

func readManual(p *project) (m manual) {
	names := slices.DeleteFunc(slices.Clone(p.files), func(name string) bool {
		return !isExample(p.inside(name)) || place.LanguageOf(name) != p.language && !strings.Contains(strings.ToLower(name), "readme")
	})
	slices.SortStableFunc(names, func(a, b string) int { return len(place.LanguageOf(a)) - len(place.LanguageOf(b)) })
	ending := map[place.Language]string{place.Python: ".py", place.JavaScript: ".js", place.Go: ".go"}[p.language]
	for _, name := range atMost(maxExampleFiles, names) {
		if place.LanguageOf(name) != "" {
			m.calls = append(m.calls, place.Parse(name, []byte(p.text(name))).Calls()...)
			continue
		}
		// Each piece between fences is read by itself, since prose has open brackets and quotes.
		for piece := range strings.SplitSeq(p.text(name), "```") {
			if strings.Contains(piece, "\n#") {
				piece = strings.ReplaceAll(piece, "`", "\n")
			}
			m.calls = append(m.calls, place.Parse("example"+ending, []byte(piece)).Calls()...)
		}
	}
	for _, name := range p.files {
		if strings.HasSuffix(name, ".d.ts") && len(m.declarations) < maxFileBytes {
			m.declarations += p.text(name)
		}
	}
	return m
}

// typed gives a JavaScript function the parameters that are declared for it, if any are.
func (m manual) typed(fn member) member {
	name := fn.callName()
	if name == "" || !strings.Contains(m.declarations, name) {
		return fn
	}
	match := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `(?:<[^(]*>)?\(((?:[^()]|\([^()]*\))*)\)`).FindStringSubmatch(m.declarations)
	if match == nil {
		return fn
	}
	var params []param
	for _, p := range regexp.MustCompile(`(\w+)(\??):\s*((?:\([^()]*\)|\{[^{}]*\}|<[^<>]*>|[^,])*)`).FindAllStringSubmatch(match[1], -1) {
		params = append(params, param{Name: p[1], Optional: p[2] != "", Type: p[3]})
	}
	if len(params) >= len(fn.Params) {
		fn.Params = params
	}
	return fn
}

func (m member) callName() string {
	if len(m.Path) == 0 || m.Path[len(m.Path)-1] == "default" {
		return m.Name
	}
	return m.Path[len(m.Path)-1]
}

// examplesOf lists the arguments with which a member is called. A module that is a function goes by any name.
func (m manual) examplesOf(fn member) [][]value {
	nameless := len(fn.Path) == 0 || fn.Path[len(fn.Path)-1] == "default"
	var named, others [][]value
	for _, c := range m.calls {
		switch {
		case len(c.Args) == 0 || len(named) > 20*maxExamples:
		case c.Name == fn.callName():
			named = append(named, valuesOf(c.Args, fn.positional()))
		case nameless && !c.Member && len(others) < 20*maxExamples && !isTestWord(c.Name):
			others = append(others, valuesOf(c.Args, fn.positional()))
		}
	}
	return atMost(maxExamples, variedFirst(append(named, others...)))
}

func isTestWord(name string) bool {
	return slices.Contains(strings.Fields("require import test it describe context suite expect assert print"), name)
}

// variedFirst puts one example of each form before the second of any, where the form is all but letters and digits.
func variedFirst(examples [][]value) []([]value) {
	var form func(values []value) string
	form = func(values []value) (all string) {
		for _, v := range values {
			marks := distinct(slices.DeleteFunc([]rune(v.text), isWordRune))
			all += string(rune('a'+v.kind)) + v.key + string(marks) + "(" + form(v.items) + ")"
		}
		return all
	}
	var first, later [][]value
	seen := map[string]bool{}
	for _, example := range examples {
		if seen[form(example)] {
			later = append(later, example)
		} else {
			first, seen[form(example)] = append(first, example), true
		}
	}
	return append(first, later...)
}

func valuesOf(literals []place.Literal, params []param) (values []value) {
	for i, l := range literals {
		v := guess(param{Name: l.Key})
		if i < len(params) && l.Key == "" {
			v = guess(params[i])
		}
		switch l.Kind {
		case place.TextLiteral:
			if len(l.Text) <= maxExampleText {
				v = text(strings.ToValidUTF8(strings.ReplaceAll(l.Text, "\x00", ""), ""))
			}
		case place.WordLiteral:
			if v = word(strings.Replace(strings.ToLower(l.Text), "none", "null", 1)); l.Text[0] <= '9' {
				v = word("1")
			}
		case place.ObjectLiteral:
			keyed := slices.DeleteFunc(slices.Clone(l.Items), func(item place.Literal) bool { return item.Key == "" })
			v = object(valuesOf(atMost(maxExamples, keyed), nil)...)
		case place.ListLiteral:
			v = list(valuesOf(atMost(maxExamples, l.Items), nil)...)
		case place.FunctionLiteral:
			v = made("callback")
		case place.UnknownLiteral:
		}
		values = append(values, v.under(l.Key))
	}
	return values
}

// texts lists the strings that the examples pass to anything.
func (m manual) texts() (all []string) {
	for _, c := range m.calls {
		for _, arg := range c.Args {
			if arg.Kind == place.TextLiteral && len(arg.Text) <= maxExampleText && !isTestWord(c.Name) {
				all = append(all, arg.Text)
			}
		}
	}
	return distinct(all)
}
