package toolcall

import (
	"strings"
	"testing"

	"proofgate/internal/toolcall/shell"
)

// The hooks' table of commands and the audit's tests cover what is made of a call.

func TestKindOf(t *testing.T) {
	for tool, want := range map[string]kind{
		"Bash": runsShell, "run_shell_command": runsShell, "process_manage": runsShell, "PowerShell": runsPowerShell,
		"execute_code": runsCode, "NotebookEdit": writes, "str_replace_editor": writes, "TodoWrite": talks, "ExitPlanMode": talks,
		"search_code": searches, "mcp__shell__read_file": reads, "mcp__files__move_file": moves, "Glob": other, "thread": other,
	} {
		if got := kindOf(tool); got != want {
			t.Errorf("%s: got %d, want %d", tool, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`env | grep -o '^[A-Z]*' | sed s/=.*// > a; cat a <<< "${!X}" >&2`, `python -c "e = dict(os.environ); print(f'{e}')"`,
		"$a = (gc .env | ? { $_ -like \"$env:A`\"\" }); [IO.File]::Delete(@'\nb\n'@) > $null",
	} {
		f.Add(seed)
	}
	secrets := Secrets{InFile: func(file shell.Access) bool { return strings.HasSuffix(file.Path, ".env") }}
	f.Fuzz(func(t *testing.T, text string) {
		for _, tool := range []string{"Bash", "PowerShell", "python"} {
			call := Read(tool, map[string]any{"command": text}, shell.Environment{Dir: "/repo"})
			call.Leak(secrets)
			if acts := call.Acts("/repo"); call.Unparsed != nil && acts[0] != strings.ReplaceAll(text, shell.Unknown, "${}") {
				t.Errorf("%s: a command that does not parse is not among the acts: %q", tool, acts)
			}
		}
	})
}
