package toolcall

import (
	"slices"
	"strings"
	"unicode"

	"proofgate/internal/toolcall/shell"
)

// kind is what a tool is for.
type kind int

const (
	other kind = iota
	talks
	runsPowerShell
	runsCode
	runsShell
	removes
	moves
	writes
	searches
	reads
)

// kindWords holds the words that tell each kind. The first row that has a word of a tool's name counts.
var kindWords = []struct {
	kind  kind
	words string
}{
	{talks, "todo todos todowrite plan think thinking sequentialthinking finish clarify ask delegate"},
	{runsPowerShell, "powershell pwsh"},
	{runsShell, "bash shell sh terminal cmd command commands monitor process stdin keystrokes tmux"},
	{removes, "delete remove"},
	{moves, "move rename"},
	{writes, "write edit editor multiedit patch create replace insert append save"},
	{searches, "grep search rg symbol"},
	{runsCode, "python ipython jupyter repl code"},
	{runsShell, "exec execute run"},
	{reads, "read view open cat"},
}

// kindOf goes by the words of a name such as run_shell_command, NotebookEdit or mcp__files__read_file.
func kindOf(tool string) kind {
	var spaced strings.Builder
	previous := ' '
	for _, r := range strings.ReplaceAll(tool[strings.LastIndex(tool, "__")+1:], "PowerShell", "Powershell") {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	words := strings.Fields(spaced.String())
	for _, row := range kindWords {
		if slices.ContainsFunc(words, func(word string) bool { return shell.Among(word, row.words) }) {
			return row.kind
		}
	}
	return other
}

// access is what a tool of this kind does to the files that it is given.
func (k kind) access() shell.Kind {
	switch k {
	case removes:
		return shell.Remove
	case moves:
		return shell.Move
	case writes:
		return shell.Write
	case searches, reads:
		return shell.Read
	}
	return shell.Name
}
