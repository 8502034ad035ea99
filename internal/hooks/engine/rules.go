package engine

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/project"
	"proofgate/internal/policy"
	"proofgate/internal/toolcall/shell"
)

const maxRuleReason = 4000

func ruleCheck(p *project.Project, index int, rule policy.HookRule) check {
	root := filepath.ToSlash(p.Root)
	applies := func(c *call) bool {
		names := func(tool string) bool { return doublestar.MatchUnvalidated(cmp.Or(rule.Tool, "**"), tool) }
		return beforeTool(c) && (rule.Command == "" || c.tool.Runs) && (names(c.Tool) || names(formerName(c.Tool)) || c.tool.Runs && names("Bash"))
	}
	return check{cmp.Or(rule.Name, fmt.Sprintf("rule-%d", index+1)), Decision(rule.Decision), applies, func(c *call) string {
		accesses := c.accesses
		if rule.Command != "" {
			accesses = nil
			matched := false
			for _, command := range c.tool.Commands {
				if matchesWords(command, strings.Fields(rule.Command)) {
					matched, accesses = true, append(accesses, command.Files...)
				}
			}
			if !matched {
				return ""
			}
		}
		if rule.Path != "" && !slices.ContainsFunc(accesses, func(access shell.Access) bool { return c.touchesPath(access, root, rule.Path) }) {
			return ""
		}
		return finding.Clip(cmp.Or(strings.TrimSpace(rule.Reason), "The repository's policy has a rule against this. Ask the user how to go on."), maxRuleReason)
	}}
}

// matchesWords lets options stand anywhere: "kubectl delete" matches kubectl -n prod delete.
func matchesWords(command *shell.Command, words []string) bool {
	if len(words) == 0 || shell.ProgramName(words[0]) != command.Name {
		return false
	}
	args, given := shell.Texts(command.Args), shell.ParseOptions(command.Args, "")
	next := 0
	for _, word := range words[1:] {
		if strings.HasPrefix(word, "-") {
			wanted := shell.ParseOptions([]shell.Word{{Text: word}}, "").Flags
			if slices.ContainsFunc(wanted, func(flag shell.Flag) bool {
				return !given.Has(flag.Name) || flag.Value.Text != "" && !slices.Contains(shell.Texts(given.Values(flag.Name)), flag.Value.Text)
			}) {
				return false
			}
			continue
		}
		for next < len(args) && args[next] != word && (strings.HasPrefix(args[next], "-") || next > 0 && mayTakeValue(args[next-1])) {
			next++
		}
		if next == len(args) || args[next] != word {
			return false
		}
		next++
	}
	return true
}

func mayTakeValue(arg string) bool { return strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") }

func (c *call) touchesPath(access shell.Access, root, glob string) bool {
	if !within(access.Path, root) || access.Kind == shell.Name && c.tool.Runs {
		return false
	}
	glob = strings.Trim(path.Clean("/"+glob), "/")
	name := strings.TrimPrefix(strings.TrimPrefix(access.Path, root), "/")
	if doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name) {
		return true
	}
	// Removing or overwriting a directory changes what is below it.
	fixed, _ := doublestar.SplitPattern(glob)
	if !strings.ContainsAny(glob, "*?[{") {
		fixed = glob
	}
	return access.Kind >= shell.Write && fixed != "." && (access.Tree || access.Glob) && reaches(access, path.Join(root, fixed)) &&
		(fixed == glob || within(path.Join(root, fixed), emptied(access)))
}
