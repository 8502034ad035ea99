package proof

import (
	"fmt"
	"strings"
)

// doubt says why firing on the base may only show that the base ran the head's code.
func (e *Engine) doubt(base *trial) string {
	version := base.version
	if differing := e.Diff.DependenciesDiffer(); len(differing) > 0 {
		return fmt.Sprintf("it fires on both, but the base ran with the head's installed dependencies and %s changed: give the base its own with --base-dir",
			strings.Join(differing, ", "))
	}
	if version.Subject == nil || !e.Base.SharesDependencies() && !e.Head.SharesDependencies() {
		return ""
	}
	for _, name := range version.Subject.TargetsOn(e.Base) {
		if target, found := e.Base.Locate(name); found && target.Ignored && !target.FromRegistry {
			return fmt.Sprintf("it fires on both, but git ignores %s, so the base ran the head's copy: build it with workspace.prepare, and make its source the target", name)
		}
	}
	return ""
}

// whyNoFixShown says what may have kept the base from showing a bug that the change fixes.
func (e *Engine) whyNoFixShown() string {
	if differing := e.Diff.DependenciesDiffer(); len(differing) > 0 {
		return fmt.Sprintf("the base ran with the head's installed dependencies, and %s changed: to verify an upgrade, give the base its own with --base-dir",
			strings.Join(differing, ", "))
	}
	return ""
}
