package engine

import (
	"slices"
	"strings"

	"proofgate/internal/hooks/project"
	"proofgate/internal/toolcall/shell"
)

// push is a git push that is not a dry run.
type push struct {
	shell.Options
	dir      string
	refspecs []string
}

func asPush(command *shell.Command) (push, bool) {
	git, _ := command.Git()
	if git.Verb != "push" {
		return push{}, false
	}
	options := shell.ParseOptions(git.Args, "-o --push-option --repo --receive-pack --exec")
	return push{options, git.Dir, shell.Texts(options.After(1))}, !options.Has("-n --dry-run -h --help")
}

func (p push) onlyDeletes() bool {
	sends := func(refspec string) bool { return !strings.HasPrefix(refspec, ":") || refspec == ":" }
	return p.Has("-d --delete") || len(p.refspecs) > 0 && !slices.ContainsFunc(p.refspecs, sends)
}

func forcePush(command *shell.Command) string {
	p, pushes := asPush(command)
	forced := p.Has("-f --force --force-with-lease --mirror") ||
		slices.ContainsFunc(p.refspecs, func(refspec string) bool { return strings.HasPrefix(refspec, "+") })
	if !pushes || !forced {
		return ""
	}
	return "A forced push overwrites commits that others may have. Add a new commit and push without force, or push to a new branch."
}

func pushMain(c *call) string {
	switched := map[string]string{} // by directory, the branch that the script has checked out so far
	for _, command := range c.tool.Commands {
		git, _ := command.Git()
		if branch := switchedTo(git); branch != "" {
			switched[git.Dir] = branch
		}
		p, pushes := asPush(command)
		if !pushes || shell.Among(p.Operand(0), "heroku dokku") { // these deploy, and take no other branch
			continue
		}
		if len(p.refspecs) == 0 && !p.Has("--tags") {
			p.refspecs = []string{"HEAD"}
		}
		if p.Has("--all --branches --mirror") {
			p.refspecs = []string{"*"}
		}
		for _, refspec := range p.refspecs {
			target := strings.TrimPrefix(refspec[strings.LastIndex(refspec, ":")+1:], "+")
			if target == "HEAD" || target == "@" {
				if target = switched[p.dir]; target == "" && strings.HasPrefix(p.dir, "/") {
					target = project.Branch(c.ctx, p.dir)
				}
			}
			if shell.Among(strings.TrimPrefix(strings.TrimPrefix(target, "refs/"), "heads/"), "main master *") || refspec == ":" {
				return "This pushes straight to the main branch, unreviewed. Push a branch of your own (`git switch -c NAME`), and open a pull request."
			}
		}
	}
	return ""
}

func switchedTo(git shell.Git) string {
	const creates = "-b -B -c -C --create --force-create --orphan"
	options := shell.ParseOptions(git.Args, creates)
	switch {
	case git.Verb == "branch" && options.Has("-m -M") && len(options.Operands) == 1:
		return options.Operand(0)
	case !shell.Among(git.Verb, "checkout switch"):
		return ""
	case options.Has(creates):
		return options.Values(creates)[0].Text
	case len(options.Operands) != 1, slices.Contains(shell.Texts(git.Args), "--"), strings.HasPrefix(options.Operand(0), "."):
		return ""
	case git.Verb == "checkout" && exists(shell.Resolve(git.Dir, options.Operand(0))):
		return "" // it restores a file
	}
	return options.Operand(0)
}

func amend(command *shell.Command) string {
	git, _ := command.Git()
	options := shell.ParseOptions(git.Args, "-m --message -F --file -C -c")
	if git.Verb != "commit" || !options.Has("--amend") || options.Has("--help -h --dry-run") {
		return ""
	}
	return "Amending rewrites the last commit. If it has been pushed, or is not yours, make a new commit instead."
}

func historyRewrite(command *shell.Command) string {
	git, _ := command.Git()
	options := shell.ParseOptions(git.Args, "")
	switch {
	case options.Has("--help -h --dry-run"):
	case git.Verb == "reset" && options.Has("--hard"):
		return "A hard reset discards uncommitted work for good. Look at `git status` first, and prefer `git stash` or `git revert`."
	case shell.Among(git.Verb, "filter-branch filter-repo"):
		return "This rewrites the whole history. Go on only if the user asked for that, and on a fresh clone."
	}
	return ""
}
