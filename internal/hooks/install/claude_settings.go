package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"proofgate/internal/hooks/claude"
	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/places"
	"proofgate/internal/toolcall/shell"
)

// How deep things stand in a settings file.
const (
	hooksDepth = 1 + iota
	eventDepth
	groupDepth
	_
	entryDepth
)

type claudeEntry struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type claudeGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []claudeEntry `json:"hooks"`
}

// claudeSettings is a settings file whose hooks have the expected shape.
type claudeSettings struct {
	settingsFile
	layout
	document hujson.Value
	root     *hujson.Object
	where    places.Places
}

func (c Claude) read() (*claudeSettings, error) {
	file, err := readSettings(c.File, 0o644)
	if err != nil {
		return nil, err
	}
	text := bytes.Clone(file.text)
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	s := &claudeSettings{settingsFile: file, where: c.Places}
	if s.document, err = hujson.Parse(text); err != nil {
		return nil, file.refuse(errors.New(strings.TrimPrefix(err.Error(), "hujson: ")))
	}
	misshapen := func(value *hujson.Value, problem string) error {
		return file.refuse(fmt.Errorf("line %d: %s", 1+bytes.Count(text[:value.StartOffset], []byte("\n")), problem))
	}
	if s.root = as[*hujson.Object](&s.document); s.root == nil {
		return nil, misshapen(&s.document, "the settings are not an object")
	}
	if hooks := member(s.root, "hooks"); !isNull(hooks) && s.hooks() == nil {
		return nil, misshapen(hooks, "hooks is not an object")
	}
	for _, event := range claudeEvents {
		if groups := member(s.hooks(), event); !isNull(groups) && as[*hujson.Array](groups) == nil {
			return nil, misshapen(groups, "hooks."+event+" is not an array")
		}
	}
	s.layout = layoutOf(text, s.root)
	return s, nil
}

func (s *claudeSettings) hooks() *hujson.Object { return as[*hujson.Object](member(s.root, "hooks")) }

// placed is one of our entries, and where it stands.
type placed struct {
	groups, entries *hujson.Array
	group, entry    int
	program         string
	// everyTool says that its group's matcher leaves no tool out.
	everyTool bool
	// fault says why it does not judge every call, or is "".
	fault string
}

func (s *claudeSettings) ours(event string) []placed {
	groups := as[*hujson.Array](member(s.hooks(), event))
	if groups == nil {
		return nil
	}
	var found []placed
	for g := range groups.Elements {
		group := as[*hujson.Object](&groups.Elements[g])
		entries := as[*hujson.Array](member(group, "hooks"))
		if entries == nil {
			continue
		}
		matcher := member(group, "matcher")
		for e := range entries.Elements {
			entry := as[*hujson.Object](&entries.Elements[e])
			if program, fault := s.handler(entry); program != "" {
				everyTool := isNull(matcher) || slices.Contains([]string{"", "*", ".*"}, textOf(matcher))
				found = append(found, placed{groups, entries, g, e, program, everyTool, fault})
			}
		}
	}
	return found
}

// handler returns the program of an entry that is ours, and what keeps it from working.
func (s *claudeSettings) handler(entry *hujson.Object) (program, fault string) {
	line := textOf(member(entry, "command"))
	script, err := shell.Parse(line, homeOf(s.where))
	hook := hookCommand(script, err, s.where)
	if args := as[*hujson.Array](member(entry, "args")); args != nil { // then no shell splits the command
		if hook != nil {
			return hook.Program, "has args, which makes its whole command the program's name"
		}
		argv := []string{line}
		for i := range args.Elements {
			argv = append(argv, textOf(&args.Elements[i]))
		}
		script, err = shell.Start(argv, homeOf(s.where))
		hook = hookCommand(script, err, s.where)
	}
	if hook == nil {
		return "", ""
	}
	isSet := func(key string) bool { return as[hujson.Literal](member(entry, key)).Bool() }
	switch timeout := member(entry, "timeout"); {
	case timeout != nil && (timeout.Value.Kind() != '0' || as[hujson.Literal](timeout).Float() <= 0):
		fault = "has a timeout that is not a positive number"
	case isSet("async"), isSet("asyncRewake"):
		fault = "runs in the background, where it blocks nothing"
	case textOf(member(entry, "if")) != "":
		fault = `has an "if", which skips calls`
	case textOf(member(entry, "type")) != "command":
		fault = `is not of the type "command"`
	case !slices.Equal(shell.Texts(shell.ParseOptions(hook.Args, "--agent").Values("--agent")), []string{claude.Agent}):
		fault = "lacks --agent " + claude.Agent
	case !slices.Contains(script.Shown.From, hook):
		fault = "sends its answer elsewhere"
	}
	return hook.Program, fault
}

func (p placed) remove() {
	removeElement(p.entries, p.entry)
	if len(p.entries.Elements) == 0 {
		keepComments(&p.groups.Elements[p.group].BeforeExtra, p.entries.AfterExtra)
		removeElement(p.groups, p.group)
	}
}

func (s *claudeSettings) register(event, command string) {
	entry, group := claudeEntry{"command", command, 60}, claudeGroup{}
	if event == engine.SessionEnd {
		entry.Timeout = 1 // a longer one would let it hold up the exit
	}
	if strings.Contains(event, "ToolUse") {
		group.Matcher = "*"
	}
	found := s.ours(event)
	keep := slices.IndexFunc(found, func(p placed) bool { return p.everyTool })
	if keep < 0 {
		keep = slices.IndexFunc(found, func(p placed) bool { return len(p.entries.Elements) == 1 })
	}
	for i, p := range slices.Backward(found) {
		if i != keep {
			p.remove()
			continue
		}
		if !p.everyTool {
			member(as[*hujson.Object](&p.groups.Elements[p.group]), "matcher").Value = hujson.String("*")
		}
		s.update(as[*hujson.Object](&p.entries.Elements[p.entry]), entry)
	}
	if keep < 0 {
		hooks := as[*hujson.Object](s.ensureMember(s.root, "hooks", &hujson.Object{}, hooksDepth))
		group.Hooks = []claudeEntry{entry}
		s.appendElement(as[*hujson.Array](s.ensureMember(hooks, event, &hujson.Array{}, eventDepth)), group, groupDepth)
	}
}

// update keeps the entry's other keys, but for those that change when or how it runs.
func (s *claudeSettings) update(entry *hujson.Object, wanted claudeEntry) {
	for _, key := range [...]string{"async", "asyncRewake", "if", "args"} {
		if index := memberIndex(entry, key); index >= 0 {
			removeMember(entry, index)
		}
	}
	set := func(key string, content any) {
		value := s.value(content, 0).Value
		s.ensureMember(entry, key, value, entryDepth+1).Value = value
	}
	set("type", wanted.Type)
	set("command", wanted.Command)
	set("timeout", wanted.Timeout)
}
