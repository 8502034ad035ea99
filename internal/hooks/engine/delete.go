package engine

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

const (
	systemDirs = "etc usr bin sbin lib lib32 lib64 boot dev sys proc System Library"
	// disposableDirs name caches and build output, which may go wherever they are.
	disposableDirs = ".cache Caches cache .npm _cacache .pnpm-store node_modules __pycache__ .venv venv .tox .pytest_cache .mypy_cache " +
		"build dist target out tmp temp .gradle caches repository registry DerivedData lists"
)

func destructiveDelete(c *call) string {
	for _, command := range c.tool.Commands {
		formats := strings.HasPrefix(command.Name, "mkfs") || command.Is("mke2fs wipefs blkdiscard mkswap")
		if formats && slices.ContainsFunc(shell.Texts(command.Args), isDisk) {
			return diskAdvice
		}
	}
	for _, access := range c.accesses {
		if access.Kind >= shell.Write && isDisk(access.Path) {
			return diskAdvice
		}
		if access.Kind != shell.Remove {
			continue
		}
		if what := c.irreplaceable(access); what != "" {
			return "This would delete " + what + " (" + shown(access.Path) + "). " +
				"Remove only the files that you made, by name, inside the project or a temporary directory; ask the user about anything else."
		}
	}
	return ""
}

const diskAdvice = "This would overwrite a disk. Work on an image file, or ask the user to run it."

func isDisk(name string) bool {
	return slices.ContainsFunc([]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "md"}, func(kind string) bool {
		return strings.HasPrefix(name, "/dev/"+kind)
	})
}

// irreplaceable describes what a removal would take, or returns "" if it may go.
func (c *call) irreplaceable(access shell.Access) string {
	name, home := emptied(access), c.home()
	if strings.HasPrefix(name, shell.Unknown) {
		return ""
	}
	everything := access.Tree || name != access.Path && !strings.HasSuffix(access.Path, ".*")
	top := filepath.ToSlash(c.project.Top)
	if top == "" && !within(home, c.root()) {
		top = c.root()
	}
	parts := strings.Split(name, "/")
	disposable := slices.ContainsFunc(parts, func(part string) bool { return shell.Among(part, disposableDirs) && part != "tmp" })
	switch {
	case everything && name == "/":
		return "the whole file system"
	case everything && c.engine.places.Home != "" && within(home, name):
		return "the home directory"
	case everything && within(c.root(), name) && (c.project.Top != "" || name != c.root() || !disposable):
		return "the whole project"
	case everything && top != "" && slices.ContainsFunc([]string{".git/objects", ".git/refs/heads"}, func(history string) bool {
		return within(path.Join(top, history), name) || !strings.Contains(name, "**") && path.Dir(name) == top && reaches(access, path.Join(top, history))
	}):
		return "the repository's history"
	case top != home && within(name, top):
		return ""
	case home != "/" && c.engine.places.Home != "" && within(name, home):
		below := strings.Split(strings.TrimPrefix(name, home), "/")
		if everything && !slices.ContainsFunc(below, func(part string) bool { return shell.Among(part, disposableDirs) }) {
			return "a directory outside the project"
		}
		return ""
	case isTemporary(name):
		return ""
	case len(parts) > 1 && shell.Among(parts[1], systemDirs):
		return "part of the system"
	case everything && (!disposable || len(parts) <= 2):
		return "a directory outside the project"
	}
	return ""
}

func isTemporary(name string) bool {
	return slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/folders", filepath.ToSlash(os.TempDir())},
		func(dir string) bool { return name != dir && within(name, dir) })
}
