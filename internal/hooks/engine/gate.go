package engine

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/project"
	"proofgate/internal/policy"
	"proofgate/internal/toolcall/shell"
)

const (
	policyAdvice   = "is the gate's policy. Leave it as it is, fix the code that the gate objects to, and ask the user if the policy itself should change."
	proofAdvice    = "is a committed proof. Fix the code so that its attack misses, or write a new reproducer under another name in " + finding.ProofsDir + "."
	reportAdvice   = "is the gate's report. Run `proofgate run` to replace it."
	settingsAdvice = "holds the settings that run Proofgate's hooks. Ask the user to make this change."
	ownFileAdvice  = "is a file that Proofgate's hooks depend on. Leave it alone, and ask the user if it is in the way."
)

// guard is a file or directory that an agent must not change.
type guard struct {
	path, advice string
	// shared says that the directories above it hold much else, as ~/.cache does: only removing the nearest counts.
	shared bool
}

func protectGate(c *call) string {
	var guards []guard
	for _, access := range c.changes() {
		if guards == nil {
			guards = append(c.projectGuards(c.project), c.userGuards()...)
		}
		for _, g := range append(guards, c.otherProjectGuards(access)...) {
			if g.endangeredBy(access) {
				return shown(strings.TrimPrefix(g.path, c.root()+"/")) + " " + g.advice
			}
		}
	}
	return firstReason(c.tool.Commands, c.disablesHooks)
}

// changes lists the accesses that could harm a guarded file. $DIR/.proofgate may well be this project's.
func (c *call) changes() []shell.Access {
	var changes []shell.Access
	for _, access := range c.accesses {
		if access.Kind < shell.Write || access.Path == os.DevNull {
			continue
		}
		readings := []string{access.Path}
		if rest, unknown := strings.CutPrefix(access.Path, shell.Unknown+"/"); unknown {
			readings = []string{path.Join(c.root(), rest), path.Join(c.home(), rest)}
		}
		for _, access.Path = range readings {
			if !c.takesEverything(access) {
				changes = append(changes, access)
			}
		}
	}
	return changes
}

// takesEverything reports an access to the whole project or home, which is block-destructive-delete's to judge.
func (c *call) takesEverything(access shell.Access) bool {
	name := emptied(access)
	return within(c.root(), name) || within(filepath.ToSlash(c.engine.places.Home), name)
}

func (g guard) endangeredBy(access shell.Access) bool {
	access.Tree = access.Tree && (!g.shared || access.Kind != shell.Write && path.Dir(g.path) == access.Path)
	if strings.Contains(access.Path, shell.Unknown) && access.Kind != shell.Write && g.advice == proofAdvice {
		// Removing .proofgate/proofs/$name may well remove this one.
		dir, name := path.Split(access.Path)
		if dir == path.Dir(g.path)+"/" {
			access.Path, access.Glob = dir+strings.ReplaceAll(name, shell.Unknown, "*"), true
		}
	}
	return reaches(access, g.path) && (!access.Glob || exists(g.path)) // a pattern matches only what is there
}

func (c *call) projectGuards(p *project.Project) []guard {
	root := filepath.ToSlash(p.Root)
	var guards []guard
	gated := p.Gated()
	if gated && p.Broken == nil { // a broken one has to be mended
		guards = append(guards, guard{path: path.Join(root, policy.DefaultPath), advice: policyAdvice})
	}
	for _, name := range p.Proofs {
		if !strings.HasPrefix(name, ".") && path.Ext(name) != ".md" {
			guards = append(guards, guard{path: path.Join(root, finding.ProofsDir, name), advice: proofAdvice})
		}
	}
	for _, name := range finding.ReportFiles() {
		if gated {
			guards = append(guards, guard{path: path.Join(root, finding.DefaultOut, name), advice: reportAdvice})
		}
	}
	for _, dir := range slices.Compact([]string{p.Root, p.Top}) {
		if dir != "" {
			guards = append(guards, c.settingsGuards(filepath.Join(dir, ".claude"), "settings.json", "settings.local.json")...)
		}
	}
	return guards
}

// otherProjectGuards covers a path that leads into another repository's gate.
func (c *call) otherProjectGuards(access shell.Access) []guard {
	for _, name := range [...]string{"/.proofgate/", "/" + finding.DefaultOut + "/", "/.claude/"} {
		if end := strings.LastIndex(access.Path+"/", name); end > 0 && access.Path[:end] != c.root() {
			if other := c.projectAt(access.Path[:end]); other.Top != "" && (other.HasPolicy || len(other.Proofs) > 0 || other.Top == c.project.Top) {
				return c.projectGuards(other)
			}
		}
	}
	return nil
}

func (c *call) userGuards() []guard {
	where := c.engine.places
	var guards []guard
	if where.Claude != "" {
		guards = c.settingsGuards(where.Claude, "settings.json", "settings.local.json")
	}
	for _, home := range where.HermesProfiles() {
		guards = append(guards, c.settingsGuards(home, "config.yaml", "plugins/proofgate")...)
	}
	for _, own := range [...]string{where.Socket, where.Cache, where.State, where.Executable} {
		if own != "" {
			guards = append(guards, guard{filepath.ToSlash(own), ownFileAdvice, true})
		}
	}
	return guards
}

// settingsGuards also guards what a link leads to, as when settings are kept with other dotfiles.
func (c *call) settingsGuards(dir string, names ...string) []guard {
	var guards []guard
	for _, name := range names {
		given := path.Join(filepath.ToSlash(dir), name)
		guards = append(guards, guard{path: given, advice: settingsAdvice})
		if resolved := c.realPath(given); resolved != given {
			guards = append(guards, guard{path: resolved, advice: settingsAdvice})
		}
	}
	return guards
}
