package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/hooks/project"
	"proofgate/internal/toolcall"
	"proofgate/internal/toolcall/shell"
)

// nowhere stands in for a missing working directory: the daemon's own says nothing about the agent's.
const nowhere = "/(working directory)"

// shellTools are the agents' own tools that run a command line.
const shellTools = "Bash Monitor PowerShell"

const maxPatchBytes = 4 << 20

// call is an event, with what the policies need to know about it. Its paths are in slash form.
type call struct {
	Event
	ctx     context.Context
	engine  *Engine
	project *project.Project

	// tool is what the call would do. It is empty after the tool has run.
	tool toolcall.Call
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
	} else if c.project = e.projects.Find(ctx, event.WorkDir); c.project.Top == "" && event.Dir != event.WorkDir {
		c.project = e.projects.Find(ctx, event.Dir) // an agent that has left every repository is still at work on its project
	}
	if !beforeTool(c) {
		return c, nil
	}
	c.realPaths = map[string]string{c.root(): c.root()}
	c.WorkDir = c.realPath(path.Clean(filepath.ToSlash(c.WorkDir)))
	c.tool = toolcall.Read(c.Tool, c.Input, c.environment())
	c.touch(c.tool.Files...)
	patches := slices.ContainsFunc(c.tool.Commands, appliesPatch)
	for _, command := range c.tool.Commands {
		for _, access := range command.Files {
			c.touch(access)
			// The diff may also come by redirection, which is an access of its own.
			if access.Kind == shell.Patch || access.Kind == shell.Read && command.Name == "" && patches {
				c.touch(shell.PatchedFiles(command.Dir, readStart(access.Path))...)
			}
		}
	}
	return c, c.checkInput()
}

func (c *call) environment() shell.Environment {
	variables := map[string]string{
		"HOME": filepath.ToSlash(c.engine.places.Home), "TMPDIR": filepath.ToSlash(os.TempDir()), "CLAUDE_PROJECT_DIR": c.root(),
	}
	for name := range strings.SplitSeq("USER XDG_RUNTIME_DIR XDG_CACHE_HOME XDG_CONFIG_HOME XDG_STATE_HOME HERMES_HOME CLAUDE_CONFIG_DIR", " ") {
		variables[name] = filepath.ToSlash(os.Getenv(name))
	}
	return shell.Environment{Dir: c.WorkDir, Variables: variables, GitRoot: filepath.ToSlash(c.project.Top)}
}

// checkInput refuses a call to one of the agent's own tools that would pass unread, its input being in another shape.
func (c *call) checkInput() error {
	_, hasCommand := c.Input["command"].(string)
	switch {
	case shell.Among(c.Tool, shellTools) && !hasCommand && c.Input["ws"] == nil: // Monitor may watch a WebSocket instead
		return errors.New("tool_input.command is missing, or not a string")
	case shell.Among(c.Tool, "Read Write Edit MultiEdit NotebookEdit") && len(c.accesses) == 0:
		return errors.New("tool_input names no file")
	}
	return nil
}

func appliesPatch(command *shell.Command) bool {
	git, _ := command.Git()
	return command.Is("patch") || shell.Among(git.Verb, "apply am")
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

func (c *call) home() string {
	return path.Clean(cmp.Or(filepath.ToSlash(c.engine.places.Home), c.WorkDir))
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
	if dir == c.WorkDir || !filepath.IsAbs(dir) || within(dir, nowhere) {
		return c.project
	}
	return c.engine.projects.Find(c.ctx, dir)
}

// visited lists the other projects whose rules hold for the call: the one that the agent started in,
// and those that the call goes into.
func (c *call) visited() []*project.Project {
	const mostDirs = 16
	dirs := []string{filepath.ToSlash(c.Dir)}
	for _, command := range c.tool.Commands {
		dirs = append(dirs, command.Dir)
	}
	for _, access := range c.accesses {
		if access.Kind != shell.Name && access.Path != os.DevNull {
			dirs = append(dirs, path.Dir(access.Path))
		}
	}
	dirs = slices.Compact(slices.DeleteFunc(dirs, func(dir string) bool { return c.project.HasPolicy && within(dir, c.root()) }))
	var others []*project.Project
	for _, dir := range dirs[:min(len(dirs), mostDirs)] {
		if other := c.projectAt(dir); other.HasPolicy && other.Root != c.project.Root && !slices.Contains(others, other) {
			others = append(others, other)
		}
	}
	return others
}
