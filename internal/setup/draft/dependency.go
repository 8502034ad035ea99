package draft

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/setup/dependency"
	"proofgate/internal/setup/project"
)

const maxListedUses = 30

// dependencyAim is an installed package, and how the project reaches it: through a use, or else a server's command.
type dependencyAim struct {
	*dependency.Package
	use           dependency.Use
	serve         string
	targets, gaps []string
}

func aimAtDependency(repository *project.Project, s Subject) (a dependencyAim, err error) {
	if a.Package, err = dependency.Find(repository, s.Finding, s.Given.Package); err != nil {
		return a, err
	}
	if !a.IsAsReported() {
		a.gaps = append(a.gaps, gap("the scanner saw %s %s, and %s is installed: a run here says nothing about the reported version", a.Name, a.Reported, a.Version))
	}
	importers, uses := a.Uses()
	if a.serve, a.targets = s.Given.Serve, a.Installed; a.targets == nil {
		a.targets = importers
	}
	switch {
	case s.Given.CallFile != "":
		if a.use = (dependency.Use{File: s.Given.CallFile, Line: s.Given.CallLine}); a.targets == nil {
			a.targets = []string{a.use.File}
		}
	case a.serve == "" && a.StartScript() != "":
		if a.serve = "npm start"; a.Dir != "." {
			a.serve += " --prefix " + finding.ShellWord(a.Dir)
		}
	case a.serve == "":
		a.use, err = chooseUse(a.Name, uses, s.Related)
	case a.targets == nil:
		a.gaps = append(a.gaps, gap("%s is in no virtual environment of the repository: name the file that loads it under targets", a.Name))
	}
	return a, err
}

// chooseUse takes the only function that uses the package, or the only one on the scanner's call stacks.
func chooseUse(name string, uses []dependency.Use, stacks []finding.Frame) (dependency.Use, error) {
	traced := slices.DeleteFunc(slices.Clone(uses), func(use dependency.Use) bool {
		return !slices.ContainsFunc(stacks, func(frame finding.Frame) bool { return frame.File == use.File && frame.Line == use.Line })
	})
	for _, candidates := range [][]dependency.Use{uses, traced} {
		if len(candidates) == 1 {
			return candidates[0], nil
		}
	}
	if len(uses) == 0 {
		return dependency.Use{}, fmt.Errorf("no function was found that uses %s\nname one that reaches it with --call FILE:LINE, or the command of a server with --serve", name)
	}
	lines := []string{fmt.Sprintf("%d functions use %s; choose the one that an attacker's input reaches, or give --serve:", len(uses), name)}
	for _, use := range uses[:min(len(uses), maxListedUses)] {
		lines = append(lines, finding.Printable(fmt.Sprintf("--call %s:%d  (%s)", use.File, use.Line, use.Function)))
	}
	return dependency.Use{}, errors.New(strings.Join(lines, "\n"))
}
