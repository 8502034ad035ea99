package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

const (
	jsonSpace   = " \t\r\n"
	rewriteJSON = "mend the JSON, or have the tool that wrote it write it again"
)

// findJSON is the offset of a JSON object that opens the text or a line of it, or -1.
func findJSON(text []byte) int {
	offset := len(text) - len(bytes.TrimLeft(text, jsonSpace))
	for line := range bytes.Lines(text[offset:]) {
		if rest, opens := bytes.CutPrefix(text[offset:], []byte{'{'}); opens {
			rest = bytes.TrimLeft(rest, jsonSpace)
			if (len(rest) == 0 || rest[0] == '"' || rest[0] == '}') && !isLogRecord(line) {
				return offset
			}
		}
		offset += len(line)
	}
	return -1
}

// isLogRecord recognises one line of a structured log.
func isLogRecord(line []byte) bool {
	const longestRecord = 16 << 10
	var record struct{ Level, Msg, Message, Findings, Runs, Run json.RawMessage }
	if len(line) > longestRecord || json.Unmarshal(line, &record) != nil {
		return false
	}
	isDocument := record.Findings != nil || record.Runs != nil || record.Run != nil
	return record.Level != nil && (record.Msg != nil || record.Message != nil) && !isDocument
}

func parseJSON(text []byte, start, depth int, logMayFollow bool) (*node, *Error) {
	end, deepest := endOfContainer(text, start)
	if deepest > MaxDepth {
		return nil, tooDeep(LineAt(text, end))
	}
	if !json.Valid(text[start:end]) {
		return nil, jsonSyntaxError(text, start, end)
	}
	if err := checkAfterJSON(text, end, logMayFollow); err != nil {
		return nil, err
	}
	tree := jsonTree{text: text[:end], at: start, line: LineAt(text, start)}
	return tree.value(depth)
}

func jsonSyntaxError(text []byte, start, end int) *Error {
	failure := &Error{Line: LineAt(text, end), Message: "the JSON ends too early", Remedy: "the file was cut short: write it again"}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text[start:end], new(struct{})), &syntax) && !strings.Contains(syntax.Error(), "unexpected end") {
		at := start + int(syntax.Offset) - 1
		failure = &Error{Line: LineAt(text, at), Message: "not valid JSON: " + syntax.Error(), Remedy: rewriteJSON}
		if before := bytes.TrimRight(text[:at], jsonSpace); (text[at] == '}' || text[at] == ']') && bytes.HasSuffix(before, []byte{','}) {
			failure.Line, failure.Remedy = LineAt(text, len(before)), "remove the comma after the last item"
		}
	}
	return failure
}

// checkAfterJSON lets log lines pass, but nothing that could be more of the data.
func checkAfterJSON(text []byte, end int, logMayFollow bool) *Error {
	rest := bytes.TrimLeft(text[end:], jsonSpace)
	if len(rest) == 0 {
		return nil
	}
	restStart := len(text) - len(rest)
	if second := findJSON(rest); second >= 0 {
		return &Error{Line: LineAt(text, restStart+second), Message: "a second JSON document starts here", Remedy: "keep one document in each file"}
	}
	if !logMayFollow || strings.IndexByte(`,:]}"`, rest[0]) >= 0 || holdsObject(rest) {
		return &Error{Line: LineAt(text, restStart), Message: "text follows the end of the JSON: " + Quote(firstLine(rest)), Remedy: "remove it, or mend the brackets before it"}
	}
	return nil
}

// holdsObject reports whether a JSON object opens anywhere in the text, other than in a structured log's record.
func holdsObject(text []byte) bool {
	end := 0
	for line := range bytes.Lines(text) {
		at := end
		if end += len(line); isLogRecord(line) {
			continue
		}
		for ; at < end; at++ {
			if text[at] == '{' && bytes.HasPrefix(bytes.TrimLeft(text[at+1:], jsonSpace), []byte{'"'}) {
				return true
			}
		}
	}
	return false
}

// endOfContainer finds the bracket that closes the one at start, or the text's end.
// It stops early where the nesting passes MaxDepth.
func endOfContainer(text []byte, start int) (end, deepest int) {
	depth := 0
	for at := start; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = endOfString(text, at) - 1
		case '{', '[':
			depth++
			if deepest = max(deepest, depth); deepest > MaxDepth {
				return at, deepest
			}
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1, deepest
			}
		}
	}
	return len(text), deepest
}

func endOfString(text []byte, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

// jsonTree builds nodes from JSON that is known to be valid. encoding/json has no positions, and hides duplicate keys.
type jsonTree struct {
	text             []byte
	at, line, values int
}

// next moves to the next token, over separators too, and returns its first byte.
func (t *jsonTree) next() byte {
	for ; ; t.at++ {
		switch c := t.text[t.at]; c {
		case '\n':
			t.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (t *jsonTree) value(depth int) (*node, *Error) {
	first := t.next()
	if t.values++; t.values > MaxValues {
		return nil, tooManyValues(t.line)
	}
	n := &node{line: int32(t.line)}
	switch first {
	case '{':
		n.kind = mapKind
		return n, t.fill(n, depth)
	case '[':
		n.kind = listKind
		return n, t.fill(n, depth)
	case '"':
		n.kind, n.text = textKind, t.quoted()
		return n, nil
	}
	length := bytes.IndexAny(t.text[t.at:], ",]}"+jsonSpace)
	if first != 'n' {
		n.kind, n.text = numberKind, string(t.text[t.at:t.at+length])
	}
	if first == 't' || first == 'f' {
		n.kind = boolKind
	}
	t.at += length
	return n, nil
}

func (t *jsonTree) fill(container *node, depth int) *Error {
	start := t.at
	if depth == 0 {
		t.at, _ = endOfContainer(t.text, start)
		container.source = t.text[start:t.at]
		t.line += bytes.Count(container.source, []byte{'\n'})
		return nil
	}
	for t.at++; t.next() != '}' && t.text[t.at] != ']'; {
		key, line := "", t.line
		if container.kind == mapKind {
			key = t.quoted()
		}
		child, err := t.value(depth - 1)
		if err != nil {
			return err
		}
		child.key, child.line = key, int32(line)
		container.children = append(container.children, child)
	}
	t.at++
	container.source = t.text[start:t.at]
	if container.kind == mapKind {
		return checkKeys(container.children)
	}
	return nil
}

func (t *jsonTree) quoted() string {
	source := t.text[t.at:endOfString(t.text, t.at)]
	t.at += len(source)
	var text string
	if bytes.IndexByte(source, '\\') < 0 || json.Unmarshal(source, &text) != nil {
		return strings.ToValidUTF8(string(source[1:len(source)-1]), "\uFFFD")
	}
	return text
}
