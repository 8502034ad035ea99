package policy

import (
	"path"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/workspace"
)

func readWorkspaceOptions(v decode.Value, options *workspace.Options) {
	v.Keys("prepare", "keep", "tools", "mounts", "env")
	options.Prepare = readArgv(v.Get("prepare"))
	if keep := v.Get("keep"); keep.Given() {
		options.Keep = readEach(keep, readKeepPattern)
	}
	options.Tools = readEach(v.Get("tools"), readTool)
	options.Mounts = readEach(v.Get("mounts"), readMount)
	options.Env = readEnv(v.Get("env"))
}

// readScanPath reads a pattern for paths inside the repository, in any system's spelling.
func readScanPath(v decode.Value) string {
	const remedy = "give a path inside the repository, relative to its root"
	name := path.Clean(strings.ReplaceAll(readWord(v, remedy), `\`, "/"))
	if path.IsAbs(name) || strings.HasPrefix(name+"/", "../") || strings.HasPrefix(name, "~/") || strings.Index(name, ":/") == 1 {
		v.Fail(decode.Quote(v.Word())+" is absolute, or leads out of the repository", remedy)
	}
	checkGlob(v, name)
	return name
}

func readKeepPattern(v decode.Value) string {
	pattern := strings.ReplaceAll(v.Word(), `\`, "/")
	if err := workspace.CheckKeep(pattern); err != nil {
		cause := strings.TrimPrefix(err.Error(), "workspace.keep: ")
		message, remedy, _ := strings.Cut(cause, "; ")
		v.Fail(message, remedy)
	}
	return pattern
}

func readTool(v decode.Value) string {
	const remedy = "give a program's bare name, such as ruby, and put its directory on PATH"
	tool := readWord(v, remedy)
	if strings.ContainsAny(tool, "/\\ \t\n\x00") || strings.Trim(tool, ".") == "" {
		v.Fail(decode.Quote(tool)+" is not a program's name", remedy)
	}
	return tool
}

// readMount refuses what is wrong on any host. The workspace checks the rest against the real directories.
func readMount(v decode.Value) string {
	const remedy = "name only the directory that the build needs, such as ~/.m2/repository"
	mount := strings.TrimSpace(v.Literal())
	belowHome, fromHome := strings.CutPrefix(mount+"/", "~/")
	switch {
	case mount == "", strings.HasPrefix(mount, "$"):
		v.Fail(decode.Quote(mount)+" is no path, and variables are not expanded", remedy)
	case fromHome && (path.Clean("/"+belowHome) == "/" || strings.HasPrefix(path.Clean("./"+belowHome)+"/", "../")):
		v.Fail(decode.Quote(mount)+" is the home directory, or leads out of it", remedy)
	case path.Clean(mount) == "/":
		v.Fail(decode.Quote(mount)+" is the whole file system", remedy)
	}
	return mount
}
