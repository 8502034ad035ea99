package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/hooks/hooktest"
	"proofgate/internal/hooks/places"
	"proofgate/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func user(t *testing.T) places.Places {
	binary := testkit.Binary(t)
	where := hooktest.User(t)
	where.Executable = binary
	return where
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// reaches returns a check of a command's results.
func reaches(t *testing.T, want ...State) func([]Result, error) {
	return func(results []Result, err error) {
		t.Helper()
		if err != nil || len(results) != len(want) {
			t.Fatalf("got %v, %v; want %v", results, err, want)
		}
		for i, result := range results {
			if result.State != want[i] {
				t.Fatalf("got %v, want %v", results, want)
			}
		}
	}
}

func claudeWith(t *testing.T, settings string) Claude {
	where := user(t)
	testkit.WriteFiles(t, where.Claude, map[string]string{"settings.json": settings})
	return Claude{where, filepath.Join(where.Claude, "settings.json"), filepath.Join(where.Home, "project")}
}

func TestClaudeRoundTrip(t *testing.T) {
	for name, settings := range map[string]string{
		"empty":      "{}\n",
		"plain":      "{\n  \"z\": 1.50,\n  \"a\": \"<é>\",\n  \"big\": 12345678901234567890\n}\n",
		"one line":   `{"model":"x","hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}`,
		"spaced":     `{ "model": "x" }`,
		"windows":    byteOrderMark + "{\r\n\t\"model\": \"x\"\r\n}\r\n",
		"odd groups": `{"hooks":{"Stop":[1,{"hooks":"x"},{"hooks":[null,{"command":"proofgate run"},{"command":"lint && proofgate hook"}]}],"Other":3}}`,
	} {
		t.Run(name, func(t *testing.T) {
			c := claudeWith(t, settings)
			reaches(t, NotInstalled)(c.Status())
			reaches(t, Installed)(c.Install(t.Context()))
			reaches(t, Unchanged)(c.Install(t.Context()))
			reaches(t, Healthy)(c.Status())
			reaches(t, Removed)(c.Uninstall())
			if got := read(t, c.File); got != settings {
				t.Errorf("got\n%q, want\n%q", got, settings)
			}
			reaches(t, NotInstalled)(c.Uninstall())
		})
	}
}

func TestClaudeEntriesAreReplacedInPlace(t *testing.T) {
	const old = `{"type":"command","command":"/old/proofgate hook --agent=claude-code","async":true}`
	c := claudeWith(t, `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"a"},`+old+`]},{"hooks":[`+old+`,{"command":"b"}]},{"hooks":[`+old+`]}]}}`)
	reaches(t, Duplicated)(c.Status())
	reaches(t, Installed)(c.Install(t.Context()))
	want := `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"a"}]},{"hooks":[{"type":"command","command":"` + c.Places.Executable +
		` hook --agent claude-code","timeout":60},{"command":"b"}]}],`
	if got := read(t, c.File); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s, want\n%s", got, want)
	}
	reaches(t, Removed)(c.Uninstall())
	if got := read(t, c.File); got != `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"command":"a"}]},{"hooks":[{"command":"b"}]}]}}` {
		t.Errorf("got %s", got)
	}
}

func TestClaudeStatus(t *testing.T) {
	c := claudeWith(t, `{"disableAllHooks":false}`)
	reaches(t, Installed)(c.Install(t.Context()))
	installed := read(t, c.File)
	for _, edit := range []struct {
		from, to string
		want     State
	}{
		{"false", "true", Disabled}, {`"*"`, `"Bash"`, Incomplete}, {`"Stop"`, `"Other"`, Incomplete},
		{c.Places.Executable, "/gone/proofgate", Incomplete}, {`"timeout"`, `"async":true,"timeout"`, Incomplete},
		{`"timeout"`, `"asyncRewake":true,"timeout"`, Incomplete}, {`"timeout"`, `"if":"Bash(git *)","timeout"`, Incomplete},
		{`"timeout"`, `"args":[],"timeout"`, Incomplete}, {`claude-code"`, `claude-code >/dev/null"`, Incomplete},
		{` hook --agent claude-code"`, `","args":["hook","--agent","claude-code"]`, Healthy},
		{`"timeout":60`, `"timeout":"60"`, Incomplete},
		{"false", "false /* mine */", Disabled}, {"}]}]", "}]},]", Disabled},
	} {
		testkit.WriteFiles(t, c.Places.Claude, map[string]string{"settings.json": strings.Replace(installed, edit.from, edit.to, 1)})
		reaches(t, edit.want)(c.Status())
		if edit.want == Incomplete {
			reaches(t, Installed)(c.Install(t.Context()))
			reaches(t, Healthy)(c.Status())
		}
	}
	reaches(t, Removed)(c.Uninstall())
}

func TestUninstallKeepsComments(t *testing.T) {
	const ours = `{"hooks": [{"command": "proofgate hook --agent claude-code"}]}`
	c := claudeWith(t, "{\"hooks\": {\"Stop\": [\n  {}, // a\n  /* b */ "+ours+",\n]}}")
	reaches(t, Removed)(c.Uninstall())
	if got, want := read(t, c.File), "{\"hooks\": {\"Stop\": [\n  {}, // a\n  /* b */\n]}}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClaudeSettingsOutrankEachOther(t *testing.T) {
	c := claudeWith(t, `{}`)
	reaches(t, Installed)(c.Install(t.Context()))
	for _, layer := range []struct {
		dir, name, text string
		want            State
	}{
		{c.Project, ".claude/settings.json", `{"disableAllHooks":true}`, Disabled},
		{c.Project, ".claude/settings.local.json", `{"disableAllHooks":false}`, Healthy},
		{c.Places.ClaudeManaged, "managed-settings.json", `{"strictPluginOnlyCustomization":["skills","hooks"]}`, Disabled},
		{c.Places.ClaudeManaged, "managed-settings.json", `{"strictPluginOnlyCustomization":["skills"]}`, Healthy},
		{c.Places.ClaudeManaged, "managed-settings.d/a.json", `{"allowManagedHooksOnly":true}`, Disabled},
	} {
		testkit.WriteFiles(t, layer.dir, map[string]string{layer.name: layer.text})
		reaches(t, layer.want)(c.Status())
	}
}

func TestClaudeIsNotInstalledIntoAFileThatItSkips(t *testing.T) {
	for _, settings := range []string{"{\n// mine\n}", "{\"a\": 1,\n}"} {
		c := claudeWith(t, settings)
		if _, err := c.Install(t.Context()); err == nil || !strings.Contains(err.Error(), "line 2: Claude Code skips") || read(t, c.File) != settings {
			t.Errorf("%q: got %v", settings, err)
		}
	}
}

func TestClaudeRefusesWhatItCannotRead(t *testing.T) {
	for _, settings := range []string{`{"a":`, `[]`, `{"hooks":[]}`, `{"hooks":{"Stop":{}}}`, `{} {}`} {
		c := claudeWith(t, settings)
		_, installErr := c.Install(t.Context())
		_, uninstallErr := c.Uninstall()
		if installErr == nil || uninstallErr == nil || !strings.Contains(installErr.Error(), c.File+": line 1") || read(t, c.File) != settings {
			t.Errorf("%s: got %v and %v", settings, installErr, uninstallErr)
		}
	}
}

func TestClaudeKeepsLinkAndMode(t *testing.T) {
	c := claudeWith(t, "{}")
	kept := filepath.Join(c.Places.Home, "dotfile")
	if err := os.Rename(c.File, kept); err != nil || os.Chmod(kept, 0o640) != nil || os.Symlink(kept, c.File) != nil {
		t.Fatal("cannot make the link")
	}
	reaches(t, Installed)(c.Install(t.Context()))
	if info, _ := os.Stat(kept); info.Mode().Perm() != 0o640 || !strings.Contains(read(t, kept), "PreToolUse") {
		t.Errorf("the mode is %v, and the file %s", info.Mode(), read(t, kept))
	}
}

func TestNothingIsEnabledWithoutAProbe(t *testing.T) {
	c := claudeWith(t, "{}")
	c.Places.Executable = "/bin/true"
	_, claudeErr := c.Install(t.Context())
	_, hermesErr := Hermes{c.Places}.Install(t.Context())
	if claudeErr == nil || hermesErr == nil || read(t, c.File) != "{}" || exists(c.Places.Hermes) {
		t.Errorf("got %v and %v", claudeErr, hermesErr)
	}
}
