// Package workspace gives each revision's files to the sandbox, and says how two revisions differ.
package workspace

import "strings"

// Options is the workspace section of the policy.
type Options struct {
	// Prepare is the project's own build, as an argv.
	Prepare []string `json:"prepare"`
	// Keep holds patterns for the ignored paths that are installed dependencies.
	Keep []string `json:"keep"`
	// Tools names programs on the host's PATH whose installations become visible.
	Tools []string `json:"tools"`
	// Mounts names host directories that are seen through a throw-away layer.
	Mounts []string          `json:"mounts"`
	Env    map[string]string `json:"env"`
}

// DefaultOptions is what an empty policy means.
func DefaultOptions() Options {
	return Options{Keep: []string{"node_modules", "vendor", ".venv", "venv", ".pnp.*", ".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz"}}
}

// EnvValue is an entry of Env. One that starts with "~/" is a path like those of Mounts, which appear where the host has them.
func (o Options) EnvValue(name string) string {
	if value := o.Env[name]; strings.HasPrefix(value, "~/") {
		return expandHome(value)
	}
	return o.Env[name]
}
