package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/hooks/project"
	"proofgate/internal/report"
	"proofgate/internal/toolcall/shell"
	"proofgate/internal/workspace"
)

func lastReport(p *project.Project) (*evidence.Report, error) {
	return report.Read(filepath.Join(p.Root, finding.DefaultOut, finding.JSONFile))
}

func proveBeforePush(c *call) string {
	for _, command := range c.tool.Commands {
		dir := command.Dir
		if p, pushes := asPush(command); pushes && !p.onlyDeletes() {
			dir = p.dir
		} else if !opensPullRequest(command) {
			continue
		}
		p := c.projectAt(dir)
		if !p.Gated() || slices.ContainsFunc(command.After, runsGate) {
			continue
		}
		if gap := c.evidenceGap(p); gap != "" {
			return "This work is not proved: " + gap + ". Run `proofgate run`, fix what it reports, and push once it passes."
		}
	}
	return ""
}

// runsGate reports whether a command succeeds only if the whole gate passes.
func runsGate(command *shell.Command) bool {
	options := shell.ParseOptions(command.Args, "")
	return command.Is("proofgate") && options.Operand(0) == "run" && !options.Has("--only --shard --policy --help -h")
}

func opensPullRequest(command *shell.Command) bool {
	if !command.Is("gh") {
		return false
	}
	options := shell.ParseOptions(command.Args, "-R --repo -t --title -b --body")
	return options.Operand(0) == "pr" && shell.Among(options.Operand(1), "create new") && !options.Has("--dry-run --help")
}

// evidenceGap says why the last report does not vouch for the project's files as they are now.
func (c *call) evidenceGap(p *project.Project) string {
	last, err := lastReport(p)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "there is no report in " + finding.DefaultOut
	case err != nil:
		return "the last report cannot be read"
	case last.Gate.Result != evidence.ResultPass:
		return "the last report's result is " + shown(string(last.Gate.Result))
	case len(last.Inputs.Only) > 0 || last.Shard != nil && last.Shard.Count > 1:
		return "the last run covered only some of the findings"
	}
	tree, err := c.treeOf(p)
	if err != nil {
		return "the files cannot be compared with the last report (" + shown(err.Error()) + ")"
	}
	if last.Tree == "" || tree != last.Tree {
		return "the files have changed since the last report"
	}
	return ""
}

func (c *call) treeOf(p *project.Project) (string, error) {
	repo, err := workspace.Open(c.ctx, p.Root, "")
	if err != nil {
		return "", err
	}
	return repo.TreeID(c.ctx)
}

func finishWithEvidence(c *call) string {
	if c.StopBlocked || c.ReadOnly || !c.project.Gated() {
		return ""
	}
	last, err := lastReport(c.project)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			c.failure = err
		}
		return ""
	}
	var open []string
	for _, violation := range last.Gate.Violations {
		open = append(open, strings.TrimSpace(violation.FindingID+" ("+string(violation.Rule)+")"))
	}
	for _, assessment := range last.Findings {
		listed := slices.ContainsFunc(last.Gate.Violations, func(violation evidence.Violation) bool { return violation.FindingID == assessment.ID })
		if assessment.Proof != nil && assessment.Proof.Outcome.Undecided() && !assessment.Retired && !listed {
			open = append(open, assessment.ID+" ("+string(assessment.Proof.Outcome)+")")
		}
	}
	if len(open) > 0 {
		return fmt.Sprintf("The last report has a violation or an undecided proof: %s. Fix the code and run `proofgate run` again, "+
			"or tell the user plainly what is still open.", shown(strings.Join(open, ", ")))
	}
	if gap := c.evidenceGap(c.project); gap != "" {
		return "This work is not proved: " + gap + ". Run `proofgate run` again, or tell the user plainly that it is unchecked."
	}
	return ""
}
