package repro

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
	"proofgate/internal/toolchain"
)

// The limits on a reproducer.
const (
	MaxDocumentBytes = 16 << 20
	MaxFiles         = 64
	MaxFileBytes     = 256 << 10
	MaxTotalBytes    = 1 << 20
	MaxInputBytes    = 1 << 20
	MaxInputsBytes   = 2 << 20
	MaxFilledBytes   = 32 << 20
	MaxServices      = 8
	// MaxListItems holds for attacks, targets and pin.
	MaxListItems = 1000
	// These count characters.
	MaxPathLength     = 200
	MaxArgLength      = 1999
	MaxEnvNameLength  = 64
	MaxEnvValueLength = 4096
	MaxIDLength       = 200
	// maxExecStringBytes is the most that Linux passes as one argument or variable.
	maxExecStringBytes = 128<<10 - 1
)

// FillInMarker marks a line of a generated reproducer that its author has yet to write.
const FillInMarker = "PROOFGATE-FILL-IN"

// Languages lists the values of lang.
func Languages() []string { return toolchain.Languages() }

// CheckArgv checks a command that runs outside any attempt, and so may hold only fixed placeholders.
func CheckArgv(argv []string) error {
	for i, item := range argv {
		if err := checkArg(i, item); err != nil {
			return err
		}
		if err := CheckFixed(item); err != nil {
			return err
		}
	}
	return nil
}

// CheckEnv is CheckArgv for an environment variable.
func CheckEnv(name, value string) error {
	if err := checkVariable(name, value); err != nil {
		return err
	}
	return CheckFixed(value)
}

// ArgvItems is the items of a command, which must be a list.
func ArgvItems(command decode.Value) []decode.Value {
	if command.IsScalar() {
		command.Fail("a command is a list of arguments, never a shell string", `write it as [program, argument], or as [sh, -c, "..."] for a shell`)
	}
	return command.Items()
}

// atMost is a list's items, unless there are too many.
func atMost(list decode.Value, limit int) []decode.Value {
	items := list.OneOrMore()
	if len(items) > limit {
		list.Fail(fmt.Sprintf("there are more than the limit of %d items", limit), "keep only what the proof needs")
		return nil
	}
	return items
}

// CheckFixed checks a text that is used outside any attempt.
func CheckFixed(text string) error {
	for token := range tokens(text) {
		if err := token.check(false); err != nil {
			return err
		}
		if token.live() && token.PerAttempt() {
			return decode.Problem(token.source+" has a value only in an attempt", "use one of "+strings.Join(fixedNames, ", "))
		}
	}
	return nil
}

func checkArg(index int, item string) error {
	if index == 0 && strings.TrimSpace(item) == "" {
		return decode.Problem("the program's name is empty", "start the list with the program to run")
	}
	return checkText("an argument", item, MaxArgLength)
}

func checkVariable(name, value string) error {
	if !isUpperName(name) || len(name) > MaxEnvNameLength {
		return decode.Problem(decode.Quote(name)+" cannot name a variable",
			fmt.Sprintf("use up to %d upper-case letters, digits and _, starting with a letter", MaxEnvNameLength))
	}
	return checkText("a variable", value, MaxEnvValueLength)
}

func checkText(what, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return decode.Problem(fmt.Sprintf("%s may have at most %d characters", what, limit), "shorten it")
	}
	if strings.Contains(text, "\x00") {
		return decode.Problem(what+" cannot hold a NUL byte", "remove it")
	}
	return nil
}

// checkPath accepts only a path that stays inside the workspace and has one spelling.
func checkPath(name string) error {
	refuse := func(why, remedy string) error { return decode.Problem("the path "+decode.Quote(name)+" "+why, remedy) }
	parts := strings.Split(name, "/")
	switch {
	case name == "":
		return refuse("is empty", "name a file")
	case isAbsolute(name):
		return refuse("is absolute", "write it relative to the repository")
	case strings.Contains(name, `\`):
		return refuse("has a backslash", "use forward slashes")
	case slices.Contains(parts, ".."):
		return refuse(`has a ".." part`, "name a path inside the repository")
	case path.Clean(name) == ".":
		return refuse("is the whole repository", "name a path inside it")
	case slices.Contains(parts, "."), slices.Contains(parts, ""):
		return refuse(`has a "." or empty part`, "write "+decode.Quote(path.Clean(name)))
	}
	return checkText("a path", name, MaxPathLength)
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}
