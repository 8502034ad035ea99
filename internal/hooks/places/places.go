// Package places says where the hooks' files are for the current user.
package places

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
)

// Places holds absolute paths. One that cannot be worked out, for want of a home directory, is "".
type Places struct {
	Home       string
	Executable string
	Socket     string
	// Cache holds copies of committed policies.
	Cache string
	// State holds the instruction ledger.
	State string
	// Claude is the directory of Claude Code's user settings.
	Claude string
	// ClaudeManaged is the directory of those that an administrator sets.
	ClaudeManaged string
	// Hermes is the home of Hermes' default profile. The others are in its profiles directory.
	Hermes string
}

// Find reads the environment. The Hermes plugin finds the socket by the same rules.
func Find() Places {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	executable, _ := os.Executable()
	hermes := cmp.Or(fromEnv("HERMES_HOME"), under(home, ".hermes"))
	if parent := filepath.Dir(hermes); filepath.Base(parent) == "profiles" {
		hermes = filepath.Dir(parent)
	}
	return Places{
		Home:          under(home),
		Executable:    executable,
		Socket:        cmp.Or(fromEnv("PROOFGATE_DAEMON_SOCKET"), under(cmp.Or(fromEnv("XDG_RUNTIME_DIR"), cache), "proofgate", "daemon.sock")),
		Cache:         under(cache, "proofgate", "hooks"),
		State:         under(cmp.Or(fromEnv("XDG_STATE_HOME"), under(home, ".local", "state")), "proofgate"),
		Claude:        cmp.Or(fromEnv("CLAUDE_CONFIG_DIR"), under(home, ".claude")),
		ClaudeManaged: claudeManaged(),
		Hermes:        hermes,
	}
}

func claudeManaged() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// HermesProfiles lists the home of every profile, the default one first.
func (p Places) HermesProfiles() []string {
	if p.Hermes == "" {
		return nil
	}
	homes := []string{p.Hermes}
	entries, _ := os.ReadDir(filepath.Join(p.Hermes, "profiles"))
	for _, entry := range entries {
		home := filepath.Join(p.Hermes, "profiles", entry.Name())
		if info, err := os.Stat(home); err == nil && info.IsDir() && entry.Name()[0] != '.' {
			homes = append(homes, home)
		}
	}
	return homes
}

func fromEnv(name string) string { return under(os.Getenv(name)) }

func under(dir string, parts ...string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}
