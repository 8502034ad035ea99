package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/claude"
	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/places"
)

var claudeEvents = []string{
	engine.PreToolUse, engine.PostToolUse, engine.PostToolUseFailure, engine.Stop, engine.SubagentStop, engine.SessionEnd,
}

// Claude manages the hooks in one of Claude Code's settings files.
type Claude struct {
	Places places.Places
	File   string
	// Project is the directory whose own settings outrank the user's, or "".
	Project string
}

// program is plain proofgate where that is this binary, so that the settings suit other machines too.
func (c Claude) program() string {
	onPath, _ := exec.LookPath("proofgate")
	found, foundErr := os.Stat(onPath)
	own, ownErr := os.Stat(c.Places.Executable)
	if foundErr == nil && ownErr == nil && os.SameFile(found, own) {
		return "proofgate"
	}
	return c.Places.Executable
}

// Install registers the hook once for each event, after seeing it deny a call.
func (c Claude) Install(ctx context.Context) ([]Result, error) {
	s, err := c.read()
	if err != nil {
		return nil, err
	}
	if err := checkStrict(s.text); err != nil {
		return nil, s.refuse(err)
	}
	program := c.program()
	if finding.Printable(filepath.ToSlash(program)) != filepath.ToSlash(program) {
		return nil, fmt.Errorf("the path of this program, %q, cannot stand in a command\nmove it to a directory on PATH", program)
	}
	if err := probeHook(ctx, program); err != nil {
		return nil, err
	}
	for _, event := range claudeEvents {
		s.register(event, finding.ShellWord(filepath.ToSlash(program))+" hook --agent "+claude.Agent)
	}
	changed, err := s.write(s.document.Pack())
	if err != nil {
		return nil, err
	}
	result := Result{Place: c.File, State: Unchanged}
	if changed {
		result.State = Installed
	}
	switch off := c.switchedOff(); {
	case off != "":
		result.Detail = off
	case program != "proofgate":
		result.Detail = "proofgate is not on PATH, so the hook names " + program + "; install again if that moves"
	}
	return []Result{result}, nil
}

// Uninstall removes our entries, and whatever that leaves empty.
func (c Claude) Uninstall() ([]Result, error) {
	s, err := c.read()
	if err != nil {
		return nil, err
	}
	hooks, removed := s.hooks(), false
	for i := 0; hooks != nil && i < len(hooks.Members); i++ {
		event := textOf(&hooks.Members[i].Name)
		found := s.ours(event)
		for _, p := range slices.Backward(found) {
			p.remove()
			removed = true
		}
		if len(found) > 0 && len(found[0].groups.Elements) == 0 {
			removeMember(hooks, memberIndex(hooks, event))
			i--
		}
	}
	if !removed {
		return []Result{{Place: c.File, State: NotInstalled}}, nil
	}
	if len(hooks.Members) == 0 {
		removeMember(s.root, memberIndex(s.root, "hooks"))
	}
	if _, err := s.write(s.document.Pack()); err != nil {
		return nil, err
	}
	return []Result{{Place: c.File, State: Removed}}, nil
}

// Status runs nothing that the file names.
func (c Claude) Status() ([]Result, error) {
	s, err := c.read()
	if err != nil {
		return nil, err
	}
	var missing, doubled []string
	count, lost, fault := 0, "", ""
	for _, event := range claudeEvents {
		found := s.ours(event)
		count += len(found)
		if !slices.ContainsFunc(found, func(p placed) bool { return p.everyTool }) {
			missing = append(missing, event)
		}
		if len(found) > 1 {
			doubled = append(doubled, event)
		}
		for _, p := range found {
			if _, err := exec.LookPath(p.program); err != nil {
				lost = p.program
			}
			if p.fault != "" && fault == "" {
				fault = "the " + event + " hook " + p.fault
			}
		}
	}
	result := Result{Place: c.File, State: Healthy}
	switch off, loose := c.switchedOff(), checkStrict(s.text); {
	case count == 0:
		result.State = NotInstalled
	case loose != nil:
		result.State, result.Detail, result.ByHand = Disabled, loose.Error(), true
	case off != "":
		result.State, result.Detail, result.ByHand = Disabled, off, true
	case len(doubled) > 0:
		result.State, result.Detail = Duplicated, "the hook runs more than once at "+strings.Join(doubled, ", ")
	case len(missing) > 0:
		result.State, result.Detail = Incomplete, "the hook does not cover "+strings.Join(missing, ", ")
	case fault != "":
		result.State, result.Detail = Incomplete, fault
	case lost != "":
		result.State, result.Detail = Incomplete, "the program "+lost+" is not there, so every tool call runs unchecked"
	}
	return []Result{result}, nil
}
