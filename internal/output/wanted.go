package output

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// SandboxAdvice gives the remedy for what a log complains of, where that is something that no sandbox has.
func SandboxAdvice(log string) string {
	switch {
	case containsAny(log, "could not create lock file \"/var/run/postgresql", "could not create lock file \"/run/postgresql"):
		return "start PostgreSQL with -k /tmp, since the sandbox lacks its usual directory for sockets"
	case containsAny(log, "not a git repository", "unable to detect version"):
		return "the workspace has no .git: give the build what it asks git for through workspace.env"
	case containsAny(log, "Network access disabled by the environment"):
		return "corepack has not downloaded this version of the package manager: run `corepack install` before the gate"
	case containsAny(log, "ENOTCACHED", "EAI_AGAIN", "Could not resolve host", "failure in name resolution", "GOPROXY=off", "offline mode", "--offline was specified"):
		return "the sandbox has no network: install the dependencies before the run"
	}
	return ""
}

// WantedModule is the module that Node or Python could not find, as a path.
func WantedModule(log string) string {
	for _, complaint := range []string{"Cannot find module '", "Cannot find package '", "No module named '"} {
		if _, after, found := strings.Cut(log, complaint); found {
			name, _, _ := strings.Cut(after, "'")
			if strings.HasPrefix(complaint, "No") {
				return strings.ReplaceAll(name, ".", "/")
			}
			return name
		}
	}
	return ""
}

// WantedPrograms lists those that a shell, make or env could not find.
func WantedPrograms(log string) (programs []string) {
	for line := range strings.Lines(log) {
		parts := strings.Split(strings.TrimSpace(line), ": ")
		if len(parts) < 3 {
			continue
		}
		program, complaint := strings.Trim(parts[len(parts)-2], "'‘’"), parts[len(parts)-1]
		launcher := strings.HasPrefix(parts[0], "make") || path.Base(parts[0]) == "env"
		missing := complaint == "not found" || complaint == "command not found" || launcher && complaint == "No such file or directory"
		if missing && !strings.Contains(program, "/") {
			programs = append(programs, program)
		}
	}
	return programs
}

// WantedPath finds the one of some paths that a complaint about something missing names.
func WantedPath(log string, paths []string) string {
	// The go command does not know that there was a go.work, and complains of what that would have supplied.
	if i := slices.IndexFunc(paths, func(name string) bool { return path.Base(name) == "go.work" }); i >= 0 && containsAny(log,
		"go.mod file not found", "cannot find main module", "no required module provides", "is not in std", "module lookup disabled", "missing go.sum entry") {
		return paths[i]
	}
	for line := range strings.Lines(log) {
		lower := strings.ToLower(line)
		_, distribution, _ := strings.Cut(strings.TrimSpace(lower), "no package metadata was found for ")
		if distribution == "" && !containsAny(lower,
			"no such file", "enoent", "not found", "no module named", "cannot find", "could not find", "can't open", "cannot open", "does not exist") {
			continue
		}
		for _, hidden := range paths {
			name := strings.TrimSuffix(hidden, "/")
			if strings.EqualFold(path.Base(name), strings.ReplaceAll(distribution, "-", "_")+".egg-info") ||
				path.Base(name) != "__pycache__" && (namesPath(line, name) || namesPath(line, strings.ReplaceAll(name, "/", "."))) {
				return hidden
			}
		}
	}
	return ""
}

// namesPath reports whether a line names a path as a path: quoted, or beside a slash or a dot.
func namesPath(line, word string) bool {
	partOfName := func(c byte) bool {
		return c == '_' || c == '-' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
	}
	line = " " + line + " "
	for from := 0; ; {
		at := strings.Index(line[from:], word)
		if at < 0 {
			return false
		}
		at += from
		if at == 0 || at+len(word) == len(line) {
			return false
		}
		before, after := line[at-1], line[at+len(word)]
		plainWord := before == ' ' && after == ' ' && !strings.ContainsAny(word, "./")
		if !partOfName(before) && !partOfName(after) && !plainWord {
			return true
		}
		from = at + 1
	}
}
