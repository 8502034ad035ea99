package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/setup/source"
)

// role is what the script passes for a parameter.
type role int

const (
	unknownRole role = iota
	leftOut
	attackRole
	contextRole
	callbackRole
	outputRole
	connectionRole
	cursorRole
	databasePathRole
	directoryRole
	contentRole
	inputLengthRole
	bufferRole
	bufferSizeRole
)

// What the script passes for the roles that are texts.
const (
	ordinary          = "ordinary"
	scriptDatabase    = "proofgate.db"
	scriptDirectory   = "proofgate-files"
	stringMethodNames = ` strip lstrip rstrip lower upper casefold title replace split rsplit splitlines partition rpartition startswith endswith
		removeprefix removesuffix encode decode format find rfind index count isdigit isalnum isalpha isascii isidentifier translate
		trim trimStart trimEnd toLowerCase toUpperCase toString replaceAll startsWith endsWith includes indexOf lastIndexOf slice
		substring substr length match matchAll search normalize charAt concat padStart padEnd `
)

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

// nameHas reports whether a name in snake or camel case has one of these words.
func nameHas(name, words string) bool {
	return slices.ContainsFunc(strings.Split(Slug(strings.ToLower(pattern(`([a-z])([A-Z])`).ReplaceAllString(name, "$1-$2"))), "-"),
		func(part string) bool { return among(part, words) })
}

// assignRoles decides which parameter takes the attack, and traces the function with it.
func (p *plan) assignRoles(line int) {
	params := p.fn.Params
	p.roles = make([]role, len(params))
	attacked, best := -1, 0
	for i := range params {
		p.roles[i] = p.roleOf(i)
		if score := p.attackScore(i); score > best {
			attacked, best = i, score
		}
	}
	if attacked >= 0 {
		p.roles[attacked] = attackRole
	}
	for i, param := range params {
		switch {
		case param.Optional && !slices.Contains([]role{attackRole, callbackRole, outputRole}, p.roles[i]):
			p.roles[i] = leftOut
		case p.roles[i] == unknownRole:
			p.Script.gap("give %s a value", cmp.Or(param.Name, fmt.Sprint("parameter ", i+1)))
		}
	}
	if p.fn.Name == "" {
		p.Script.gap("no function was found at line %d: call the code that reaches it", line)
	} else if attacked < 0 {
		p.Script.gap("%s takes no plain string: hand it the input as an attacker would or, for a request handler, draft again with --serve and --request", p.fn.Name)
	}
	p.retrace(nil)
}

func (p *plan) retrace(fixed map[string]string) {
	arguments := map[string]string{}
	for i, param := range p.fn.Params {
		if text, isText := map[role]string{attackRole: source.Input, directoryRole: scriptDirectory, databasePathRole: scriptDatabase}[p.roles[i]]; isText {
			arguments[param.Name] = text
		}
	}
	p.trace = p.source.Trace(p.fn, arguments, fixed)
}

func (p *plan) traceOf(param source.Param) *source.Trace {
	return p.source.Trace(p.fn, map[string]string{param.Name: source.Input}, nil)
}

// attacked is the zero parameter if none takes the attack.
func (p *plan) attacked() source.Param {
	if at := slices.Index(p.roles, attackRole); at >= 0 {
		return p.fn.Params[at]
	}
	return source.Param{}
}

func (p *plan) roleOf(i int) role {
	param := p.fn.Params[i]
	switch name := param.Name; {
	case param.Type == "context.Context":
		return contextRole
	case among(param.Type, "io.Writer FILE*"):
		return outputRole
	case p.source.Language == source.JavaScript && among(name, "cb callback done"):
		return callbackRole
	case p.source.Language == source.C && isCSize(param) && i > 0 && strings.HasSuffix(p.fn.Params[i-1].Type, "*"):
		return map[bool]role{true: bufferSizeRole, false: inputLengthRole}[p.roles[i-1] == bufferRole]
	case p.source.Language == source.C && p.isCBuffer(i):
		return bufferRole
	case p.Kind == sqlInjection && slices.ContainsFunc(p.traceOf(param).Calls, func(c source.Call) bool { return strings.Contains(databaseOf(c), source.Input) }):
		return databasePathRole
	case p.Kind == sqlInjection && nameHas(name, "cur cursor"):
		return cursorRole
	case p.Kind == sqlInjection && (among(param.Type, "*sql.DB sqlite3* sqlite3.Connection") || among(name, "db conn con connection database")):
		return connectionRole
	case p.Kind == pathTraversal && nameHas(name, "dir directory root base folder") && p.isText(param):
		return directoryRole
	case p.Kind == pathTraversal && nameHas(name, "content contents data text body payload bytes message") && p.isText(param):
		return contentRole
	}
	return unknownRole
}

func isCSize(param source.Param) bool {
	return param.Type == "size_t" || !strings.HasSuffix(param.Type, "*") && nameHas(param.Name, "n len length size cap")
}

// isCBuffer recognises where a C function puts its answer. Without a size, how much room it may assume is a guess.
func (p *plan) isCBuffer(i int) bool {
	params := p.fn.Params
	sized := i+1 < len(params) && isCSize(params[i+1])
	return params[i].Type == "char*" && (sized || p.Kind != memoryError) &&
		slices.ContainsFunc(params, func(other source.Param) bool { return strings.HasPrefix(other.Type, "const ") && p.isText(other) })
}

// attackScore is 0 for a parameter that cannot take the attack.
func (p *plan) attackScore(i int) int {
	param, score := p.fn.Params[i], 1
	if !p.isText(param) || !p.fn.Mentions(param.Name) || !slices.Contains([]role{unknownRole, directoryRole, contentRole}, p.roles[i]) {
		return 0
	}
	if p.roles[i] == unknownRole {
		score += 2
	}
	if !param.Optional {
		score++
	}
	if strings.HasPrefix(param.Type, "const ") {
		score++
	}
	if slices.ContainsFunc(p.traceOf(param).Built, func(text string) bool { return strings.Trim(text, source.Input+source.Unknown) != "" }) {
		score += 2
	}
	return score
}

func (p *plan) isText(param source.Param) bool {
	declared := strings.NewReplacer("Optional[", "", "|None", "", "|undefined", "", "|null", "", "const ", "", "unsigned ", "").Replace(param.Type)
	if declared != "" {
		first, _, _ := strings.Cut(strings.TrimSuffix(declared, "]"), "|")
		return among(first, "str bytes Path pathlib.Path string Buffer []byte char* uint8_t*")
	}
	return param.Name != "" && !among(param.Name, "req request res response event ctx options opts config argv args") &&
		!slices.ContainsFunc(p.fn.Members(param.Name), func(member string) bool { return !among(member, stringMethodNames) })
}

// arguments spells the call's arguments, given a language's words for each role and for a parameter that is skipped.
func (p *plan) arguments(words map[role]string, keyword func(name, value string) string) string {
	var list []string
	skipped := 0
	for i, param := range p.fn.Params {
		value := cmp.Or(words[p.roles[i]], words[unknownRole])
		switch {
		case p.roles[i] == leftOut:
			skipped++
		case keyword != nil && (param.Keyword || skipped > 0):
			list = append(list, keyword(param.Name, value))
		default:
			list, skipped = append(append(list, slices.Repeat([]string{words[unknownRole]}, skipped)...), value), 0
		}
	}
	return strings.Join(list, ", ")
}

// built is the longest text made of the input that passes a test, or "".
func (p *plan) built(keep func(string) bool) (longest string) {
	for _, text := range p.trace.Built {
		if keep(text) && len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

// handed is the first text made of the input that one of these calls is given, and that passes a test; or "".
func (p *plan) handed(names string, keep func(string) bool) string {
	for _, c := range p.trace.Calls {
		for _, text := range append(slices.Clip(c.Args), c.Receiver) {
			if c.Named(strings.Fields(names)...) && strings.Contains(text, source.Input) && keep(text) {
				return text
			}
		}
	}
	return ""
}

// onlyBuildsText reports whether the function calls nothing but what makes one text of another.
func (p *plan) onlyBuildsText() bool {
	const builders = stringMethodNames + "str String len join Join resolve normpath abspath Clean Path Sprintf snprintf sprintf asprintf strdup strcpy strcat strlen"
	return !slices.ContainsFunc(p.trace.Calls, func(c source.Call) bool { return !c.Named(strings.Fields(builders)...) })
}

// affixes are what the function may require its input to start and end with.
func (p *plan) affixes() (start, end string) {
	for _, c := range p.trace.Calls {
		operands := strings.Join(slices.DeleteFunc(append([]string{c.Receiver}, c.Args...), func(text string) bool { return text == source.Unknown }), "")
		switch {
		case c.Named("startswith", "startsWith", "HasPrefix"):
			start = cmp.Or(start, submatch(`^\x00([a-z][\w/-]*)$`, operands))
		case c.Named("endswith", "endsWith", "HasSuffix"):
			end = cmp.Or(end, submatch(`^\x00(\.\w+)$`, operands))
		}
	}
	return start, end
}

func (p *plan) calls(names string) bool {
	return slices.ContainsFunc(p.trace.Calls, func(c source.Call) bool { return c.Named(strings.Fields(names)...) })
}

// uses reports whether the function or a helper of it has one of these words.
func (p *plan) uses(words string) bool {
	return slices.ContainsFunc(p.source.Reach(p.fn), func(fn *source.Function) bool { return fn.Mentions(strings.Fields(words)...) })
}
