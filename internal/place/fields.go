package place

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// Fields lists the names under which a place's statement takes values from its function's arguments or from the request,
// by way of that function's own variables. It has only those that may be left out without an error.
func (f *File) Fields(p finding.Place) []string {
	at := slices.IndexFunc(f.statements, func(s statement) bool { return s.owner != nil && f.at(s.from).line == p.Statement.First && !s.idle })
	if at < 0 {
		return nil
	}
	fn := f.statements[at].owner
	// given has each variable that holds something of the caller's, with the fields that it was made from.
	given := map[string][]string{"request": nil}
	for i := fn.from; i < fn.body; i++ {
		if t := f.at(i); t.kind == wordToken && t.within >= 0 && !t.is("self", "cls") {
			given[t.text] = f.patternField(i)
		}
	}
	var fields []string
	for _, s := range f.statements {
		switch line := f.at(s.from).line; {
		case s.from < fn.body || line > p.Statement.Last:
		case line >= p.Statement.First:
			read, _ := f.fieldsIn(s.extent, given)
			fields = append(fields, read...)
		default:
			f.assign(s.extent, given)
		}
	}
	return withoutRepeats(fields)
}

func (f *File) patternField(i int) []string {
	if t := f.at(i); f.Language == JavaScript && f.at(t.within).is("{") && f.at(i-1).is("{", ",") {
		return []string{t.text}
	}
	return nil
}

func (f *File) assign(s extent, given map[string][]string) {
	sign := s.from
	for sign < s.to && !f.at(sign).is("=", ":=", "+=") {
		sign = max(sign, f.at(sign).pair) + 1
	}
	fields, fromCaller := f.fieldsIn(extent{sign, s.to}, given)
	for i := s.from; fromCaller && i < sign; i++ {
		if t := f.at(i); t.kind == wordToken && !f.at(i-1).is(".") {
			given[t.text] = slices.Concat(given[t.text], fields, f.patternField(i))
		}
	}
}

// fieldsIn follows each chain of members and calls that starts at something of the caller's.
func (f *File) fieldsIn(e extent, given map[string][]string) (fields []string, fromCaller bool) {
	for i := e.from; i < e.to; i++ {
		if inner := f.interpolated(i); inner != nil {
			read, isGiven := inner.fieldsIn(extent{0, len(inner.tokens)}, given)
			fields, fromCaller = append(fields, read...), fromCaller || isGiven
		}
		inherited, isGiven := given[f.at(i).text]
		if !isGiven || f.at(i).kind != wordToken || f.at(i-1).is(".", "?.") {
			continue
		}
		fromCaller, fields = true, append(fields, inherited...)
		for j := i + 1; f.at(j).is(".", "?.", "(", "[") && j < e.to; j = max(j+1, f.at(j).pair) + 1 {
			if name := f.optionalField(j); name != "" {
				fields = append(fields, name)
			}
		}
	}
	return fields, fromCaller
}

// interpolated is the expressions in the Python f-string at i, or nil.
func (f *File) interpolated(i int) *File {
	t := f.at(i)
	if t.kind != stringToken || f.Language != Python || !strings.ContainsAny(t.text[:wordLength(t.text)], "fF") {
		return nil
	}
	var code string
	for _, piece := range strings.Split(t.text, "{")[1:] {
		expression, _, _ := strings.Cut(piece, "}")
		code += expression + ","
	}
	return &File{Language: Python, tokens: lex(Python, code)}
}

// optionalField names what the dot or bracket at i looks up, if a lookup of that kind cannot fail.
func (f *File) optionalField(i int) string {
	t, name := f.at(i), f.at(i+1)
	getter := f.at(i-1).is("get", "getlist", "pop", "Get", "FormValue", "PostFormValue", "Query", "DefaultQuery", "PostForm", "DefaultPostForm")
	switch {
	case name.kind == stringToken && (t.is("(") && getter || t.is("[") && f.Language != Python):
		return Unquote(name.text)
	case f.Language == JavaScript && t.is(".", "?.") && !f.at(i+2).is(".", "?.", "(", "[") && !name.is("length"):
		// A request's own members, such as its url and query, are always there.
		if !f.at(i-1).is("req", "request") && !name.is("query", "body", "params") {
			return name.text
		}
	}
	return ""
}
