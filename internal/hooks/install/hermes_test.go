package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func hermesWith(t *testing.T, files map[string]string) (h Hermes, config string) {
	h = Hermes{user(t)}
	testkit.WriteFiles(t, h.Places.Hermes, files)
	return h, filepath.Join(h.Places.Hermes, "config.yaml")
}

func TestConfigEdits(t *testing.T) {
	const same, block = "the same", "plugins:\n  enabled:\n    - proofgate\n"
	for name, c := range map[string]struct{ before, installed, uninstalled string }{
		"empty":         {"", block, same},
		"comments only": {"# mine\n", "# mine\n\n" + block, "# mine\n\n"},
		"no plugins":    {"z: 1 # one\ntext: |\n  a\n", "z: 1 # one\ntext: |\n  a\n" + block, same},
		"folded text":   {"text: >\n  a\n  b\n\n   c\n", "text: |\n  a b\n\n   c\n" + block, "text: |\n  a b\n\n   c\n"},
		"block list": {
			"plugins:\n  enabled:\n    - a # first\n  # about x\n  x: yes\n",
			"plugins:\n  enabled:\n    - a # first\n    - proofgate\n  # about x\n  x: yes\n", same,
		},
		"flow list":  {"plugins:\n  enabled: [a, 'b'] # c\nx: 1\n", "plugins:\n  enabled: [a, 'b', proofgate] # c\nx: 1\n", same},
		"empty list": {"# c\nplugins:\n  enabled: []\nx: 1\n", "# c\nplugins:\n  enabled: [proofgate]\nx: 1\n", "x: 1\n\n# c\n"},
		"null":       {"plugins: # none\nx: 1", "plugins: # none\n  enabled:\n    - proofgate\nx: 1\n", "x: 1\n\n# none\n"},
		"windows":    {"# c\r\nplugins:\r\n  other: 1\r\n", "# c\r\nplugins:\r\n  other: 1\r\n  enabled:\r\n    - proofgate\r\n", same},
		"flow map":   {"# c\nplugins: {other: 1}\n", "# c\nplugins: {other: 1, enabled: [proofgate]}\n", same},
		"alias":      {"base: &b [a]\nplugins:\n  enabled: *b\n", "base: &b [a]\nplugins:\n  enabled: [a, proofgate]\n", "base: &b [a]\nplugins:\n  enabled: [a]\n"},
		"anchor":     {"plugins:\n  enabled: &e [a]\nx: *e\n", "plugins:\n  enabled: &e [a, proofgate]\nx: [a]\n", "plugins:\n  enabled: &e [a]\nx: [a]\n"},
		"merge": {
			"base: &b {enabled: [a]}\nplugins:\n  <<: *b\n", "base: &b {enabled: [a]}\nplugins:\n  <<: *b\n  enabled: [a, proofgate]\n",
			"base: &b {enabled: [a]}\nplugins:\n  <<: *b\n  enabled: [a]\n",
		},
		"disabled, with settings": {
			"plugins:\n  disabled: [proofgate, b]\n  entries:\n    proofgate:\n      settings: {failure_mode: allow}\n    b: {}\n",
			"plugins:\n  disabled: [b]\n  entries:\n    proofgate:\n      settings: {failure_mode: allow}\n    b: {}\n  enabled:\n    - proofgate\n",
			"plugins:\n  disabled: [b]\n  entries:\n    b: {}\n",
		},
		"shell hooks": {
			"hooks:\n  pre_tool_call:\n    - command: /bin/proofgate hook --agent hermes\n      timeout: 5\n    - command: mine\n\n  post_tool_call:\n    - command: proofgate hook\n",
			"hooks:\n  pre_tool_call:\n    - command: mine\n" + block, "hooks:\n  pre_tool_call:\n    - command: mine\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, config := hermesWith(t, map[string]string{"config.yaml": c.before})
			reaches(t, Installed)(h.Install(t.Context()))
			if got := read(t, config); got != c.installed {
				t.Errorf("installed:\n%q, want\n%q", got, c.installed)
			}
			reaches(t, Unchanged)(h.Install(t.Context()))
			reaches(t, Healthy)(h.Status())
			reaches(t, Removed)(h.Uninstall())
			if got, want := read(t, config), strings.Replace(c.uninstalled, same, c.before, 1); got != want {
				t.Errorf("uninstalled:\n%q, want\n%q", got, want)
			}
			reaches(t, NotInstalled)(h.Status())
		})
	}
}

func TestEveryProfile(t *testing.T) {
	h, _ := hermesWith(t, map[string]string{"profiles/a/config.yaml": "", "profiles/b/x": "", "profiles/c/x": "", "profiles/notes.txt": ""})
	reaches(t, Installed, Installed, Installed, Installed)(h.Install(t.Context()))
	if exists(h.Places.Socket) {
		t.Error("the probe's daemon is still there")
	}
	testkit.WriteFiles(t, h.Places.Hermes, map[string]string{
		"profiles/a/config.yaml":                   "plugins: {enabled: []}",
		"profiles/b/plugins/proofgate/__init__.py": "",
		"profiles/c/config.yaml":                   "plugins: {enabled: [proofgate]}\nhooks: {pre_tool_call: [{command: proofgate hook}]}",
	})
	reaches(t, Healthy, Disabled, Incomplete, Duplicated)(h.Status())
	reaches(t, Unchanged, Installed, Installed, Installed)(h.Install(t.Context()))
	reaches(t, Healthy, Healthy, Healthy, Healthy)(h.Status())
}

func TestOneBadProfileChangesNone(t *testing.T) {
	for _, bad := range []string{"a: [", "- a", "a: 1\na: 2", "a: 1\n---\nb: 2", "plugins: [a]", "plugins: {enabled: a}"} {
		h, config := hermesWith(t, map[string]string{"profiles/a/config.yaml": bad})
		if _, err := h.Install(t.Context()); err == nil || !strings.Contains(err.Error(), "a/config.yaml") || exists(config) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestUnmarkedDirectoryStays(t *testing.T) {
	const theirs = "plugins/proofgate/__init__.py"
	h, _ := hermesWith(t, map[string]string{theirs: "theirs"})
	if _, err := h.Install(t.Context()); err == nil {
		t.Error("install gave no error")
	}
	reaches(t, NotInstalled)(h.Uninstall())
	if read(t, filepath.Join(h.Places.Hermes, theirs)) != "theirs" {
		t.Error("the file changed")
	}
}

func TestPluginUnderPython(t *testing.T) {
	testkit.Need(t, "python3")
	python := testkit.Run(t, ".", "python3", "-c", "import sys; print(sys.executable)") // a version manager needs the real home
	h, _ := hermesWith(t, nil)
	reaches(t, Installed)(h.Install(t.Context()))
	t.Setenv("PLUGIN_DIR", filepath.Join(h.Places.Hermes, "plugins", pluginName))
	t.Setenv("PATH", os.DevNull)
	t.Log(testkit.Run(t, "testdata", python, "-B", "plugin_test.py"))
}
