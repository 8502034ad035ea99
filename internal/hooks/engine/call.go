package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/hooks/project"
	"proofgate/internal/toolcall/shell"
)

// nowhere stands in for a missing working directory: the daemon's own says nothing about the agent's.
const nowhere = "/(working directory)"

const maxPatchBytes = 4 << 20

// call is an event, with what the policies need to know about it. Its paths are in slash form.
type call struct {
	Event
	ctx     context.Context
	engine  *Engine
	project *project.Project

	commands []*shell.Command
	// unreadable says why a shell command could not be read to its end.
	unreadable error
	// accesses lists each file under its real path, and under the given one too where that differs.
	accesses  []shell.Access
	realPaths map[string]string
	// failure is set by a policy that could not decide.
	failure error
}

func (e *Engine) newCall(ctx context.Context, event Event) (*call, error) {
	c := &call{Event: event, ctx: ctx, engine: e, project: &project.Project{Root: nowhere}}
	if event.Dir == "" {
		c.WorkDir = nowhere
	} else {
		c.project = e.projects.Find(ctx, event.Dir)
	}
	if !beforeTool(event) {
		return c, nil
	}
	c.realPaths = map[string]string{c.root(): c.root()}
	c.WorkDir = c.realPath(path.Clean(filepath.ToSlash(c.WorkDir)))
	if event.Tool == "Bash" {
		return c, c.readCommand()
	}
	return c, c.readFileTool()
}

func (c *call) readCommand() error {
	script, given := c.Input["command"].(string)
	if !given {
		return errors.New("tool_input.command is missing, or not a string")
	}
	if dir, _ := field[string](c.Input, "workdir"); dir != "" {
		c.WorkDir = c.realPath(c.resolve(dir))
	}
	variables := map[string]string{"HOME": filepath.ToSlash(c.engine.places.Home), "TMPDIR": filepath.ToSlash(os.TempDir())}
	for _, name := range [...]string{"USER", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "HERMES_HOME", "CLAUDE_CONFIG_DIR"} {
		variables[name] = filepath.ToSlash(os.Getenv(name))
	}
	variables["CLAUDE_PROJECT_DIR"] = c.root()
	c.commands, c.unreadable = shell.Parse(script, shell.Environment{Dir: c.WorkDir, Variables: variables, GitRoot: filepath.ToSlash(c.project.Top)})
	for _, command := range c.commands {
		for _, access := range command.Files() {
			c.touch(access)
			// The diff may also come by redirection, which is an access of its own.
			if access.Kind == shell.Patch || access.Kind == shell.Read && command.Name == "" && c.appliesPatch() {
				c.touch(shell.PatchedFiles(command.Dir, readStart(access.Path))...)
			}
		}
	}
	return nil
}

func (c *call) appliesPatch() bool {
	for _, command := range c.commands {
		if git, _ := command.Git(); command.Is("patch") || shell.Among(git.Verb, "apply am") {
			return true
		}
	}
	return false
}

func readStart(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(decode.TextReader(file), maxPatchBytes))
	return string(data)
}

func (c *call) readFileTool() error {
	kind := toolAccess(c.Tool)
	needsFile := shell.Among(c.Tool, "Read Write Edit MultiEdit NotebookEdit")
	for _, key := range [...]string{"file_path", "notebook_path", "path", "source", "destination"} {
		name, err := field[string](c.Input, key)
		if err != nil && (needsFile || c.Tool == "Grep") {
			return err
		}
		if name != "" {
			c.touch(shell.Access{Kind: kind, Path: c.resolve(name), Tree: c.Tool == "Grep" || kind == shell.Remove || kind == shell.Move})
		}
	}
	for _, key := range [...]string{"glob", "file_glob"} {
		if glob, _ := field[string](c.Input, key); glob != "" && glob[0] != '!' && c.Tool == "Grep" {
			c.touch(shell.Access{Kind: shell.Read, Path: c.resolve("**/" + glob), Glob: true})
		}
	}
	if patch, _ := field[string](c.Input, "patch"); kind == shell.Write {
		c.touch(shell.PatchedFiles(c.WorkDir, patch)...)
	}
	if needsFile && len(c.accesses) == 0 { // under a key that is not known here, the file would pass unread
		return errors.New("tool_input names no file")
	}
	return nil
}

// toolAccess goes by the name, so that it covers MCP servers' file tools as well.
func toolAccess(tool string) shell.Kind {
	name := strings.ToLower(tool[strings.LastIndex(tool, "__")+1:])
	says := func(verbs ...string) bool {
		for _, verb := range verbs {
			if strings.Contains(name, verb) {
				return true
			}
		}
		return false
	}
	switch {
	case says("delete", "remove"):
		return shell.Remove
	case says("move", "rename"):
		return shell.Move
	case says("write", "edit", "patch", "create_file", "replace"):
		return shell.Write
	case says("read", "grep"):
		return shell.Read
	}
	return shell.Name
}

func (c *call) resolve(name string) string {
	name = filepath.ToSlash(name)
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = filepath.ToSlash(c.engine.places.Home) + name[1:]
	}
	return shell.Resolve(c.WorkDir, name)
}

func (c *call) touch(accesses ...shell.Access) {
	const mostResolved = 2000
	for _, access := range accesses {
		c.accesses = append(c.accesses, access)
		if access.Kind == shell.Name || !filepath.IsAbs(access.Path) || len(c.accesses) > mostResolved {
			continue
		}
		given := access.Path
		if access.Kind == shell.Remove || access.Kind == shell.Move { // these act on a link itself
			access.Path = path.Join(c.realPath(path.Dir(given)), path.Base(given))
		} else {
			access.Path = c.realPath(given)
		}
		if access.Path != given {
			c.accesses = append(c.accesses, access)
		}
	}
}

// realPath resolves symbolic links, looking at each directory once in a call.
func (c *call) realPath(name string) string {
	const longestPath = 4096
	if known, found := c.realPaths[name]; found {
		return known
	}
	// Links in /proc and /dev would lead to this process's own files.
	if !filepath.IsAbs(name) || name == "/" || len(name) > longestPath || within(name, "/proc") || within(name, "/dev") {
		return name
	}
	resolved := path.Join(c.realPath(path.Dir(name)), path.Base(name))
	if info, err := os.Lstat(resolved); err == nil && info.Mode().Type() == os.ModeSymlink {
		resolved = filepath.ToSlash(project.RealPath(resolved))
	}
	c.realPaths[name] = resolved
	return resolved
}

func (c *call) root() string { return filepath.ToSlash(c.project.Root) }

// projectAt returns the project around a directory that a command names.
func (c *call) projectAt(dir string) *project.Project {
	if dir == c.WorkDir && c.Input["workdir"] == nil || !filepath.IsAbs(dir) || within(dir, nowhere) {
		return c.project
	}
	return c.engine.projects.Find(c.ctx, dir)
}
