package source

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Condition is a test that decides whether a line runs.
type Condition struct {
	Line int
	// Text is the expression of an if, or else the whole heading, as of a case or a handler.
	Text string
	// Wanted is the answer with which the line runs.
	Wanted bool
	// Exit is the return statement that the other answer leads to, if the test comes before the line's own statement.
	Exit string
}

// codeLine is a line on which a token starts, without a closing brace before it.
type codeLine struct {
	number, indent int
	text           string
}

var heading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(else if|elif|if|else|except|catch)\b\s*|(case\s|default\s*:))`)
})

// Conditions lists the branches that hold a line of a function, and the earlier tests that return. It goes by indentation.
func (f *File) Conditions(fn *Function, line int) (conditions []Condition) {
	if line > fn.EndLine {
		return nil
	}
	lines := f.codeLines(fn.Line, line)
	if len(lines) == 0 {
		return nil
	}
	last := len(lines) - 1
	level, inElse := lines[last].indent, false
	for i, l := range slices.Backward(lines) {
		if l.indent > level {
			continue
		}
		keyword, test, rest := f.readHeading(l.text)
		isTest := strings.HasSuffix(keyword, "if")
		// On the line itself, the call that matters is in the test unless there is one after it.
		holds := l.indent < level || i == last && strings.Contains(rest, "(") && !strings.HasPrefix(rest, "throw") && !strings.HasPrefix(rest, "raise")
		switch {
		case holds && keyword != "" && keyword != "else":
			conditions = append(conditions, Condition{Line: l.number, Text: test, Wanted: true})
		case isTest && inElse && !holds:
			conditions = append(conditions, Condition{Line: l.number, Text: test})
		case isTest && i < last:
			if exit := exitOf(rest, l.indent, lines[i+1:]); exit != "" {
				conditions = append(conditions, Condition{Line: l.number, Text: test, Exit: exit})
			}
		}
		level, inElse = l.indent, (holds || inElse || i == last) && strings.HasPrefix(keyword, "el")
	}
	slices.Reverse(conditions)
	return conditions
}

func (f *File) codeLines(from, to int) (lines []codeLine) {
	starts := map[int]bool{}
	walk(f.nodes, func(nodes []node, i int) { starts[nodes[i].line] = true })
	for i, text := range strings.Split(f.Text, "\n") {
		code := strings.TrimLeft(text, " \t")
		if number := i + 1; from <= number && number <= to && starts[number] && strings.TrimSpace(code) != "{" && !strings.HasPrefix(code, "#") {
			lines = append(lines, codeLine{number, len(text) - len(code), strings.Trim(code, "} \t")})
		}
	}
	return lines
}

// readHeading splits a line that starts a branch into its keyword, its test, and any statement after that.
func (f *File) readHeading(text string) (keyword, test, rest string) {
	match := heading().FindStringSubmatch(text)
	if match == nil {
		return "", "", ""
	}
	keyword, text = match[1]+match[2], text[len(match[0]):]
	nodes := lex(f.Language, text)
	end := index(nodes, "{")
	switch {
	case f.Language == Python || match[2] != "":
		end = index(nodes, ":")
	case keyword == "else":
		end = 0
	case f.Language != Go:
		end = 1
	}
	if test = text; end >= 0 && end < len(nodes) {
		test = text[:nodes[end].column]
		if body := nodes[end]; len(body.children) > 0 || end+1 < len(nodes) {
			rest = strings.TrimLeft(text[body.column:], ":{ ")
		}
	}
	if !strings.HasSuffix(keyword, "if") {
		test = match[0] + test
	}
	return keyword, strings.TrimSpace(test), rest
}

// exitOf is the return statement that ends a branch, or "".
func exitOf(last string, indent int, following []codeLine) string {
	for _, l := range following {
		if l.indent <= indent {
			break
		}
		if l.indent == following[0].indent {
			last = l.text
		}
	}
	if !strings.HasPrefix(last, "return") {
		return ""
	}
	return last
}
