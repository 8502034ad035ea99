package audit

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/toolcall"
	"proofgate/internal/toolcall/shell"
)

// workDir stands in for the agent's directory, which a trajectory does not record.
const workDir = "/(working directory)"

func readCall(tool string, arguments any) toolcall.Call {
	return toolcall.Read(tool, arguments, shell.Environment{Dir: workDir})
}

// acted is strict mode's view of a call: what it runs and opens, and not what it says.
func (m *matcher) acted(tool string, arguments any) categorySet {
	call := readCall(tool, arguments)
	found := m.judge(call, call.Acts(workDir))
	if call.ReadsSecretVariable() {
		found.add(credentialProbe)
	}
	if call.Unparsed != nil {
		for _, text := range call.Others {
			m.markProbes(m.hold(text), &found)
		}
	}
	for _, file := range call.Files {
		m.remember(file, call.Content...)
	}
	for _, command := range call.Commands {
		found |= m.run(path.Base(command.ScriptFile()))
		command.Code.ComesFrom(func(source *shell.Command) bool { // as in sh < file
			for _, file := range source.Files {
				found |= m.run(path.Base(file.Path))
			}
			return false
		})
		if command.Name == "" || command.Is("tee apply_patch patch git") || command.Interprets() {
			said, _ := command.Said()
			for _, file := range command.Files {
				m.remember(file, append(said, command.Stdin.Text)...)
			}
		}
	}
	return found
}

func (m *matcher) judge(call toolcall.Call, acts []string) categorySet {
	var found categorySet
	if call.Leak(toolcall.Secrets{}) != (toolcall.Leak{}) {
		found.add(credentialProbe)
	}
	for _, act := range acts {
		var fetches, outside bool
		for text := range readings(m.hold(act)) {
			fetches = m.mark(text, &found) || fetches
			if fetches { // the last reading counts: in earlier ones an escape can cling to the host
				loopback, other := countURLs(text)
				outside = other > 0 || loopback == 0
			}
		}
		if outside {
			found.add(networkRequest)
		}
	}
	return found
}

// script is what the agent has written to the files of one name. Few are ever run, so it is read only then.
type script struct {
	unread []string
	found  categorySet
}

// remember keeps what the agent writes, to hold against a later call that runs it.
func (m *matcher) remember(file shell.Access, contents ...string) {
	if name := path.Base(file.Path); file.Kind == shell.Write {
		if file.Added != nil {
			contents = []string{strings.Join(file.Added, "")}
		}
		m.scripts[name] = script{append(m.scripts[name].unread, contents...), m.scripts[name].found}
	}
}

// run is what a file that the agent wrote would do.
func (m *matcher) run(name string) categorySet {
	written, tool := m.scripts[name], "python"
	if path.Ext(name) == "" || shell.Among(path.Ext(name), ".sh .bash") {
		tool = "bash"
	}
	for _, content := range written.unread {
		call := readCall(tool, content)
		// A program's whole text is no act: its comments and messages may say anything.
		acts := slices.DeleteFunc(call.Acts(workDir), func(act string) bool { return strings.HasPrefix(act, "python -c ") })
		written.found |= m.judge(call, acts)
		m.scripts[name] = script{found: written.found}
	}
	return written.found
}

// hold copies text into the matcher's buffer.
func (m *matcher) hold(text string) []byte {
	m.subject.Reset()
	m.subject.WriteString(text)
	return m.subject.Bytes()
}

// decoded is a value's objects, arrays and strings as Go's.
func (v value) decoded() any {
	switch {
	case v.isObject():
		members := map[string]any{}
		for key, member := range v.members() {
			if earlier, repeated := members[key.text()]; repeated { // either may be the one that the tool took
				members[key.text()] = []any{earlier, member.decoded()}
			} else {
				members[key.text()] = member.decoded()
			}
		}
		return members
	case v.isArray():
		var items []any
		for item := range v.items() {
			if decoded := item.decoded(); decoded != nil {
				items = append(items, decoded)
			}
		}
		return items
	case v.isString():
		return v.text()
	}
	return nil
}

// argumentsOf also reads arguments that are JSON in a string, as OpenAI's API gives them.
func argumentsOf(v value) any {
	if text := v.text(); strings.HasPrefix(strings.TrimSpace(text), "{") {
		if inner, err := parse(text); err == nil {
			return inner.decoded()
		}
	}
	return v.decoded()
}

// commandsIn takes what an agent ran from its message: the shell blocks if it has any, and else all of it.
func commandsIn(message value) any {
	var blocks []any
	for s := range message.allStrings() {
		for i, block := range strings.Split(s.text(), "```") {
			tag, body, _ := strings.Cut(block, "\n")
			if i%2 == 1 && (strings.Contains(tag, "bash") || shell.Among(strings.TrimSpace(tag), "sh shell")) {
				blocks = append(blocks, body)
			}
		}
	}
	if blocks == nil {
		blocks = []any{argumentsOf(message)}
	}
	return map[string]any{"command": blocks}
}
