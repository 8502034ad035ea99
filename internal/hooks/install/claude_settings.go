package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/places"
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
	// async says that it runs in the background, where it blocks nothing.
	async bool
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
			if program := hookProgram(textOf(member(entry, "command")), s.where); program != "" {
				everyTool := isNull(matcher) || slices.Contains([]string{"", "*", ".*"}, textOf(matcher))
				found = append(found, placed{groups, entries, g, e, program, everyTool, as[hujson.Literal](member(entry, "async")).Bool()})
			}
		}
	}
	return found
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
	if event == engine.PreToolUse || event == engine.PostToolUse {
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

// update keeps the entry's other keys, but for async: a hook in the background blocks nothing.
func (s *claudeSettings) update(entry *hujson.Object, wanted claudeEntry) {
	if async := memberIndex(entry, "async"); async >= 0 {
		removeMember(entry, async)
	}
	set := func(key string, content any) {
		value := s.value(content, 0).Value
		s.ensureMember(entry, key, value, entryDepth+1).Value = value
	}
	set("type", wanted.Type)
	set("command", wanted.Command)
	set("timeout", wanted.Timeout)
}

func (s *claudeSettings) allDisabled() bool {
	return as[hujson.Literal](member(s.root, "disableAllHooks")).Bool()
}
