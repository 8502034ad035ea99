package proof

import (
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/workspace"
)

// doubt says why firing on the base may only show that the base ran the head's code.
func (e *Engine) doubt(base *trial) string {
	version := base.version
	if altered := e.altered(base); len(altered) > 0 {
		return "it works on both, but " + e.sharing(altered)
	}
	if version.Subject == nil || !e.Base.SharesDependencies() && !e.Head.SharesDependencies() {
		return ""
	}
	for _, name := range version.Subject.TargetsOn(e.Base) {
		if target, found := e.Base.Locate(name); found && target.Ignored && !target.FromRegistry {
			return fmt.Sprintf("it works on both, but git ignores %s, so the base ran the head's copy: "+
				"build it with workspace.prepare, and make its source the target", name)
		}
	}
	return ""
}

// whyNoFixShown says what may have kept the base from showing a bug that the change fixes.
func (e *Engine) whyNoFixShown(base *trial) string {
	if altered := e.altered(base); len(altered) > 0 {
		return "no fix can be shown, since " + e.sharing(altered)
	}
	return ""
}

// altered lists the changed files through which the base's runs may have used the head's code. Where they gave no
// answer, what they failed to load counts too, and no witness names that.
func (e *Engine) altered(base *trial) []string {
	var use workspace.Use
	if base.version.Subject != nil {
		use.Targets = base.version.Subject.TargetsOn(e.Base)
		use.Witnessed = !base.anyRun(func(run attempt.Result) bool {
			use.Loaded = append(use.Loaded, run.Loaded...)
			return run.Loaded == nil || !run.Hit() && !run.Miss()
		}) && len(use.Loaded) > 0 && base.witnessed()
	}
	slices.Sort(use.Loaded)
	use.Loaded = slices.Compact(use.Loaded)
	return e.Diff.Altered(use)
}

func (e *Engine) sharing(altered []string) string {
	remedy := "to verify an upgrade, or excuse an old bug, give the base its own with --base-dir"
	if !e.Base.SharesDependencies() && !e.Head.SharesDependencies() {
		remedy = "install each revision's packages inside its own checkout"
	}
	return fmt.Sprintf("the base ran with the head's dependencies, and %s changed: %s", strings.Join(altered, ", "), remedy)
}
