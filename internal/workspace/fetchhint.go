package workspace

import (
	"fmt"
	"path/filepath"
	"strings"

	"proofgate/internal/finding"
)

// missingRef is an error with the command that fetches the ref.
func (r *repository) missingRef(ref string) error {
	shallow := exists(filepath.Join(r.CommonDir, "shallow"))
	remote, branch, _ := strings.Cut(strings.TrimPrefix(ref, "refs/remotes/"), "/")
	if _, known := r.config["remote."+remote+".url"]; !known && remote != "origin" || branch == "" {
		remote, branch = "origin", ""
	}
	fetch := "git fetch --no-tags "
	if shallow {
		fetch += "--depth=1 "
	}
	switch relative := strings.ContainsAny(ref, "~^@: "); {
	case relative && !shallow:
		return fmt.Errorf("the base %q is not a commit of this repository; check it with git log", ref)
	case relative, shallow && isHex(ref) && len(ref) < 40:
		fetch = "git fetch --unshallow " + finding.ShellWord(remote)
	case branch != "":
		fetch += finding.ShellWord(remote) + " " + finding.ShellWord("+refs/heads/"+branch+":refs/remotes/"+remote+"/"+branch)
	case isHex(ref):
		fetch += "origin " + ref
	default:
		fetch += "origin " + finding.ShellWord(ref+":"+ref)
	}
	if shallow {
		return fmt.Errorf("the base %q is not in this shallow clone; fetch it with: %s", ref, fetch)
	}
	return fmt.Errorf("the base %q is not in this repository; check the name, or fetch it with: %s", ref, fetch)
}

func isHex(text string) bool {
	return len(text) >= 7 && strings.Trim(text, "0123456789abcdef") == ""
}
