package session

import (
	"cmp"
	"fmt"
	"os/exec"
	"path"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/output"
	"proofgate/internal/workspace"
)

// LoadFault says why a process never reached the code, if it did not.
func (b *Box) LoadFault(name string, printed output.Output) *finding.Reason {
	revision, log := b.Stage.Revision, printed.Stdout+"\n"+printed.Stderr
	if failure, failed := output.ReadLoadFailure(printed); failed && failure.NoTest {
		return &Fail(finding.CodeCouldNotLoad, "%s skipped every test, or found none%s", name, output.Aside(failure.Line)).Reason
	} else if failed {
		return &Fail(finding.CodeCouldNotLoad, "%s could not load%s", name, output.Aside(failure.Line)).explained(revision, log, nil).Reason
	}
	if printed.ExitCode == 0 {
		return nil
	}
	// The directories above the workspace and the canary may be named like an ignored path.
	above := strings.NewReplacer(b.Root()+"/", "/", b.Scratch+"/", "/")
	if hidden := output.WantedPath(above.Replace(log), revision.Hidden()); hidden != "" {
		return &Fail(finding.CodeIgnoredFile, "%s failed for want of a file: %s", name, hiddenAdvice(hidden)).Reason
	}
	return nil
}

// missingAdvice says how to supply what a log complains of, if the host has it and the sandbox does not.
func missingAdvice(revision *workspace.Revision, log string) string {
	for _, program := range output.WantedPrograms(log) {
		if _, err := exec.LookPath(program); err == nil {
			return "the sandbox does not show " + program +
				": name it under workspace.tools in the policy or, for the container backend, add it to the image"
		}
	}
	if advice := output.SandboxAdvice(log); advice != "" {
		return advice
	}
	module := output.WantedModule(log)
	if hidden := cmp.Or(output.WantedPath(log, revision.Hidden()), hiddenModule(revision, module)); hidden != "" {
		return hiddenAdvice(hidden)
	}
	if dirs := revision.DependenciesOutside(); len(dirs) > 0 && module != "" && !strings.HasPrefix(module, ".") {
		return fmt.Sprintf("packages are installed outside the repository, in %s: name that under workspace.mounts in the policy",
			strings.Join(dirs, " and "))
	}
	return ""
}

// hiddenModule finds the ignored path that a module's name may stand for. The name may be
// relative to a file that is not known, so this only adds advice to a failure.
func hiddenModule(revision *workspace.Revision, module string) string {
	if path.IsAbs(module) {
		return revision.HiddenAround(module)
	}
	relative := strings.HasPrefix(module, ".")
	module = strings.TrimLeft(module, "./")
	first, _, _ := strings.Cut(module, "/")
	for _, hidden := range revision.Hidden() {
		name := workspace.Stem(hidden)
		if name != "" && (strings.HasSuffix("/"+path.Join(path.Dir(hidden), name), "/"+module) || relative && name == workspace.Stem(first)) {
			return hidden
		}
	}
	return ""
}

func hiddenAdvice(hidden string) string {
	return "git ignores " + hidden + ", so the workspace lacks it: " +
		"have workspace.prepare make it or, if it is an installed dependency, add it to workspace.keep"
}
