package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"proofgate/internal/decode"
)

// checkStrict finds what most editors accept in a settings file, and Claude Code does not.
func checkStrict(text []byte) error {
	syntax, isSyntax := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !isSyntax || len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	return fmt.Errorf("line %d: Claude Code skips a whole file that has a comment or a trailing comma; remove them",
		decode.LineAt(text, int(syntax.Offset)-1))
}

// layers lists Claude Code's settings files, each outranking those before it. The last are an administrator's.
func (c Claude) layers() (own, managed []string) {
	own = []string{filepath.Join(c.Places.Claude, "settings.json")}
	if c.Project != "" {
		own = append(own, filepath.Join(c.Project, ".claude", "settings.json"), filepath.Join(c.Project, ".claude", "settings.local.json"))
	}
	dropIns, _ := filepath.Glob(filepath.Join(c.Places.ClaudeManaged, "managed-settings.d", "*.json"))
	return own, append([]string{filepath.Join(c.Places.ClaudeManaged, "managed-settings.json")}, dropIns...)
}

// switchedOff names the setting that keeps the hooks from running, or returns "".
func (c Claude) switchedOff() string {
	own, managed := c.layers()
	return cmp.Or(turnedOn("allowManagedHooksOnly", managed), turnedOn("strictPluginOnlyCustomization", managed),
		turnedOn("disableAllHooks", append(own, managed...)))
}

// turnedOn goes by the last of the files that sets the key. Like Claude Code, it skips one that is not JSON.
func turnedOn(key string, files []string) string {
	advice := ""
	for _, file := range files {
		var settings map[string]any
		data, _ := os.ReadFile(file)
		_ = json.Unmarshal(decode.Text(data), &settings)
		if locked, _ := settings[key].([]any); settings[key] == true || slices.Contains(locked, "hooks") {
			advice = key + " is set in " + file + ", so this hook does not run; remove that setting"
		} else if settings[key] == false {
			advice = ""
		}
	}
	return advice
}
