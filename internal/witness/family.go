package witness

import (
	"path"
	"slices"
	"strings"
)

const maxFrames = 128

// family knows which call started each watched process.
type family struct {
	// spawns are the latest calls that started a process, oldest first.
	spawns  []spawn
	origins map[int][]frame
}

type spawn struct {
	pid, id, child int
	stack          []frame
}

// follow gives an event's stack, with that of the call that started its process.
func (f *family) follow(e event) []frame {
	stack := e.Stack
	if origin := f.origins[e.PID]; len(origin) > 0 && e.Op != "entry" {
		// Inline code belongs to whatever started the process.
		stack = slices.DeleteFunc(stack, func(f frame) bool { return f.File == InlineFile })
		stack = append(stack, origin...)
	}
	stack = stack[:min(len(stack), maxFrames)]
	switch {
	case e.Op == "sink" && Kind(e.Kind).startsProcess():
		f.spawns = append(f.spawns[max(0, len(f.spawns)-64):], spawn{pid: e.PID, id: e.ID, stack: stack})
	case e.Op == "child":
		if i := slices.IndexFunc(f.spawns, func(s spawn) bool { return s.pid == e.PID && s.id == e.ID }); i >= 0 {
			f.spawns[i].child = e.Child
		}
	case e.Op == "start":
		if f.origins == nil {
			f.origins = map[int][]frame{}
		}
		f.origins[e.PID] = f.starter(e)
	case e.Op == "serving":
		// What merely started a server is not to blame for what requests do in it.
		delete(f.origins, e.PID)
	}
	return stack
}

// starter allows for a shell between a child and its starter, and for a child that is quicker to log than its parent.
func (f *family) starter(start event) []frame {
	for _, matches := range []func(spawn) bool{
		func(s spawn) bool { return s.child == start.PID || s.child == start.Parent },
		func(s spawn) bool { return s.pid == start.Parent || s.pid == start.PID },
		func(spawn) bool { return true },
	} {
		for _, s := range slices.Backward(f.spawns) {
			if matches(s) {
				return s.stack
			}
		}
	}
	return nil
}

func (k Kind) startsProcess() bool { return k == Shell || k == Program }

// scriptOf is the file of the workspace that a new process runs, if no witness will see into it.
func scriptOf(e event) string {
	words := e.Values
	if Kind(e.Kind) == Shell {
		words = strings.Fields(e.Text)
	}
	if e.Op != "sink" || !Kind(e.Kind).startsProcess() || len(words) == 0 {
		return ""
	}
	file := words[0]
	switch path.Base(file) {
	case "make":
		return "Makefile"
	case "npm", "yarn", "pnpm":
		return "package.json"
	case "sh", "bash", "dash", "ruby", "perl", "php":
		if len(words) < 2 || strings.HasPrefix(words[1], "-") {
			return ""
		}
		file = words[1]
	default:
		if !strings.Contains(file, "/") || path.IsAbs(file) && path.Ext(file) != ".sh" {
			return ""
		}
	}
	if Sees(file) || strings.Contains(file, "bin/") {
		return ""
	}
	return file
}
