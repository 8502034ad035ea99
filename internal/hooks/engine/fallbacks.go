package engine

import (
	"os"
	"path"
	"slices"

	"proofgate/internal/policy"
	"proofgate/internal/toolcall/shell"
)

// unreadableCommand fails closed: what was not parsed was not judged.
func unreadableCommand() check {
	return check{"unreadable-command", Deny, beforeShell, func(c *call) string {
		return "This command cannot be checked, because it does not parse as shell: " + shown(c.tool.Unparsed.Error()) +
			". Correct it, or split it into simpler commands."
	}}
}

// brokenPolicy stands in for the rules of a policy that cannot be read. It lets through only what mending takes.
func brokenPolicy(c *call) check {
	decision, advice := Deny, "Until then, only reading, editing that file, and git's local commands are allowed."
	if c.mendsPolicy() {
		decision, advice = remind, "Do that before anything else."
	}
	return check{"broken-policy", decision, beforeTool, func(c *call) string {
		return "The committed " + policy.DefaultPath + " cannot be used, so its rules cannot be applied: " + shown(c.project.Broken.Error()) +
			". Mend the mistake, keeping every rule, and commit the file; or tell the user. " + advice
	}}
}

func (c *call) mendsPolicy() bool {
	file := path.Join(c.root(), policy.DefaultPath)
	if slices.ContainsFunc(c.accesses, func(access shell.Access) bool {
		return access.Kind >= shell.Write && access.Path != file && access.Path != os.DevNull
	}) {
		return false
	}
	if !c.tool.Runs {
		return shell.Among(c.Tool, "Read Write Edit MultiEdit Grep Glob LS TodoWrite AskUserQuestion ExitPlanMode clarify")
	}
	return !slices.ContainsFunc(c.tool.Commands, func(command *shell.Command) bool {
		if git, isGit := command.Git(); isGit {
			return !shell.Among(git.Verb, "status diff log show blame add commit revert checkout switch restore rev-parse")
		}
		return command.Name != "" && !command.Wraps && !command.Is("cat head tail grep rg sed ls pwd cd echo printf tee diff true : proofgate")
	})
}
