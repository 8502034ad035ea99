package shell

import (
	"slices"
	"strings"
)

// powerShell rewrites PowerShell as the sh that would start the same programs on the same files, so that
// one walker reads both. It follows pipelines, strings, variables and blocks, and knows nothing of objects.
type powerShell struct {
	rest  string
	depth int
}

// term is one word of a PowerShell command, as sh.
type term struct {
	sh string
	// bare is its text in lower case, if it has no quote, variable or bracket.
	bare  string
	block bool
}

func (w *walker) runPowerShell(c *Command, s *scope) Word {
	at := slices.IndexFunc(c.Args, func(arg Word) bool { return Among(strings.ToLower(arg.Text), "-c -command") })
	code, given := join(c.Args[at+1:], " "), at >= 0
	if !given || code.Text == "-" {
		code, given = programText(c, LeadingOptions(c.Args, "").Operand(0), s)
	}
	if !given {
		return w.output(c)
	}
	return w.runPowerShellCode(c, code, s)
}

func (w *walker) runPowerShellCode(c *Command, code Word, s *scope) Word {
	reader := powerShell{rest: code.Text}
	script := reader.statements()
	if reader.rest != "" || reader.depth > maxDepth {
		w.fail(errUnbalanced)
	}
	return w.runCode(c, code.withText(script), s.fork())
}

func (p *powerShell) take(prefix string) bool {
	rest, found := strings.CutPrefix(p.rest, prefix)
	p.rest = rest
	return found
}

func (p *powerShell) at(chars string) bool {
	return p.rest == "" || strings.IndexByte(chars, p.rest[0]) >= 0
}

// skip passes over comments and the given blanks.
func (p *powerShell) skip(blanks string) {
	for p.rest != "" {
		switch {
		case p.take("<#"):
			_, p.rest, _ = strings.Cut(p.rest, "#>")
		case p.at("#"):
			p.rest = p.rest[strings.IndexByte(p.rest+"\n", '\n'):]
		case p.take("`\n"), p.take("`\r\n"):
		case p.at(blanks):
			p.rest = p.rest[1:]
		default:
			return
		}
	}
}

// statements reads up to a closing bracket.
func (p *powerShell) statements() string {
	var out strings.Builder
	for p.skip(" \t\r\n;"); !p.at(")}"); p.skip(" \t\r\n;") {
		start := *p
		if name := p.variable(); name != "" {
			if p.skip(" \t"); p.take("=") || p.take("+=") {
				out.WriteString(name + `="$( ` + p.pipeline() + " )\"\n")
				continue
			}
		}
		*p = start
		out.WriteString(p.pipeline() + "\n")
	}
	return ":\n" + out.String()
}

// nested reads what follows an opening bracket, as a substitution.
func (p *powerShell) nested() string {
	if p.depth++; p.depth > maxDepth {
		p.rest = ""
		return ""
	}
	inner := p.statements()
	if _ = p.take(")") || p.take("}"); p.depth <= maxDepth {
		p.depth--
	}
	return "$( " + inner + ")"
}

func (p *powerShell) pipeline() string {
	var out strings.Builder
	for {
		out.WriteString(p.command())
		operator := slices.IndexFunc([]string{"&&", "||", "|"}, p.take)
		if operator < 0 {
			return out.String()
		}
		out.WriteString([]string{" && ", " || ", " | "}[operator])
		p.skip(" \t\r\n")
	}
}

func (p *powerShell) command() string {
	var terms []term
	var redirections string
	p.skip(" \t")
	called := !strings.HasPrefix(p.rest, "&&") && (p.take("&") || p.take(". "))
	for p.skip(" \t\r,"); !p.at("\n;|)}") && !strings.HasPrefix(p.rest, "&&"); p.skip(" \t\r,") {
		switch {
		case p.take("&"), p.take("2>&1"), p.take("*>&1"):
		case len(terms) == 1 && Among(terms[0].bare, whereObject) && p.openPlainBlock():
		case p.take("{"), p.take("@{"):
			terms = append(terms, term{sh: `"` + p.nested() + `"`, block: true})
		case p.take(">"), p.take("*>"), p.take("1>"):
			redirections += " >" + p.target()
		case p.take("2>"):
			redirections += " 2>" + p.target()
		default:
			terms = append(terms, p.term())
		}
	}
	return asPOSIX(terms, called) + redirections
}

// openPlainBlock drops the braces of a block such as { $_.Name -like "a*" }, whose words then read as parameters.
func (p *powerShell) openPlainBlock() bool {
	inside, after, closed := strings.Cut(p.rest, "}")
	plain := closed && strings.LastIndex(inside, "{") == 0 && strings.HasPrefix(strings.TrimSpace(inside[1:]), "$_.") &&
		strings.Count(inside, "'")%2 == 0 && strings.Count(inside, `"`)%2 == 0
	if plain {
		p.rest = strings.TrimSpace(inside[1:]) + after
	}
	return plain
}

func (p *powerShell) target() string {
	p.skip("> \t")
	return p.term().sh + "''"
}

func (p *powerShell) term() term {
	var sh strings.Builder
	start := p.rest
	for !p.at(" \t\r\n,;|&>{})") {
		before := strings.ToLower(start[max(0, len(start)-len(p.rest)-32) : len(start)-len(p.rest)])
		switch {
		case p.take("$("), p.take("@("):
			sh.WriteString(`"` + p.nested() + `"`)
		case p.take("("):
			if method := lastWord(before); method != "" {
				sh.Reset()
				sh.WriteString(`"$(` + methodProgram(method) + " " + p.nested() + `)"`)
			} else {
				sh.WriteString(`"` + p.nested() + `"`)
			}
		case p.take("@'"):
			p.quoted(&sh, "\n'@", false)
		case p.take(`@"`):
			p.quoted(&sh, "\n\"@", true)
		case p.take("'"):
			p.quoted(&sh, "'", false)
		case p.take(`"`):
			p.quoted(&sh, `"`, true)
		case p.at("*?~"):
			sh.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
		default:
			p.character(&sh, true)
		}
	}
	text := start[:len(start)-len(p.rest)]
	if strings.ContainsAny(text, `'"$(`) {
		text = ""
	}
	return term{sh: sh.String(), bare: strings.ToLower(text)}
}

func (p *powerShell) quoted(sh *strings.Builder, closer string, expands bool) {
	sh.WriteString("''")
	for p.rest != "" && !p.take(closer) {
		if expands && p.take("$(") {
			sh.WriteString(`"` + p.nested() + `"`)
		} else {
			p.character(sh, expands)
		}
	}
}

// character reads one character or variable. A backslash separates the parts of a path.
func (p *powerShell) character(sh *strings.Builder, expands bool) {
	if expands {
		if name := p.variable(); name == "NULL" {
			sh.WriteString("/dev/null")
			return
		} else if name != "" {
			if p.take(".Length") {
				name = "#" + name
			}
			sh.WriteString(`"${` + name + `}"`)
			return
		}
		if len(p.rest) > 1 {
			p.take("`")
		}
	}
	switch b := p.rest[0]; {
	case b == '\\':
		sh.WriteByte('/')
	case b == '\n', b == '\r':
		sh.WriteString("'\n'")
	case isWordByte(b), b >= 0x80, p.at("/.-:"):
		sh.WriteByte(b)
	default:
		sh.Write([]byte{'\\', b})
	}
	p.rest = p.rest[1:]
}

// variable reads $name or $env:NAME, and returns the name that sh knows it by, or "".
func (p *powerShell) variable() string {
	start := p.rest
	braced := p.take("${")
	if !braced && !p.take("$") {
		return ""
	}
	inEnvironment := strings.EqualFold(p.rest[:min(len(p.rest), 4)], "env:")
	if inEnvironment {
		p.rest = p.rest[4:]
	}
	length := 0
	for length < len(p.rest) && isWordByte(p.rest[length]) {
		length++
	}
	name := strings.ToUpper(p.rest[:length])
	if p.rest = p.rest[length:]; name == "" || name[0] <= '9' || braced && !p.take("}") {
		p.rest = start
		return ""
	}
	switch {
	case name == "USERPROFILE":
		return "HOME"
	case inEnvironment, Among(name, "HOME PWD NULL"):
		return name
	}
	return strings.ToLower(name)
}
