package generate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/setup/dependency"
)

const maxListedUses = 30

// aimAtDependency makes the installed package the target, and gives the place through which the project reaches it.
// That place has no file if a server is attacked instead.
func (p *plan) aimAtDependency() (entry dependency.Use, err error) {
	if p.dependency, err = dependency.Find(p.project, p.Finding, p.Given.Package); err != nil {
		return entry, err
	}
	d := p.dependency
	if !d.IsAsReported() {
		p.gap("the scanner saw %s %s, and %s is installed: a run here says nothing about the reported version", d.Name, d.Reported, d.Version)
	}
	p.attackGap("only the advisory knows what input triggers its bug: add that under attacks, unless one of these is it")
	importers, uses := d.Uses()
	if p.Targets = d.Installed; p.Targets == nil {
		p.Targets = importers
	}
	if p.Given.CallFile == "" && p.Given.Serve == "" && d.StartScript() != "" {
		p.Given.Serve = "npm start"
		if d.Dir != "." {
			p.Given.Serve += " --prefix " + shellQuote(d.Dir)
		}
	}
	switch {
	case p.Given.CallFile != "":
		if entry = (dependency.Use{File: p.Given.CallFile, Line: p.Given.CallLine}); p.Targets == nil {
			p.Targets = []string{entry.File}
		}
	case p.Given.Serve == "":
		return p.chooseUse(uses)
	case p.Targets == nil:
		p.gap("%s is in no virtual environment of the repository: name the file that loads it under targets", d.Name)
	}
	return entry, nil
}

// chooseUse takes the only function that uses the package, or the only one on the scanner's call stacks.
func (p *plan) chooseUse(uses []dependency.Use) (dependency.Use, error) {
	traced := slices.DeleteFunc(slices.Clone(uses), func(use dependency.Use) bool {
		return !slices.ContainsFunc(p.Related, func(frame finding.Frame) bool { return frame.File == use.File && frame.Line == use.Line })
	})
	for _, candidates := range [][]dependency.Use{uses, traced} {
		if len(candidates) == 1 {
			return candidates[0], nil
		}
	}
	if len(uses) == 0 {
		return dependency.Use{}, fmt.Errorf("no function was found that uses %s\nname one that reaches it with --call FILE:LINE, or the command of a server with --serve", p.dependency.Name)
	}
	lines := []string{fmt.Sprintf("%d functions use %s; choose the one that an attacker's input reaches, or give --serve:", len(uses), p.dependency.Name)}
	for _, use := range uses[:min(len(uses), maxListedUses)] {
		lines = append(lines, finding.Printable(fmt.Sprintf("--call %s:%d  (%s)", use.File, use.Line, use.Function)))
	}
	return dependency.Use{}, errors.New(strings.Join(lines, "\n"))
}
