package witness

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/sandbox"
)

//go:embed python/*.py node/*.cjs golang/*.go
var scripts embed.FS

// Code gives the files that are the same for every watch, by their paths in its Dir.
// Each lies in one of CodeDirs, which hold nothing else.
func Code() map[string][]byte {
	home := Watch{}.home()
	python := pythonFile(path.Join(home, "python"))
	files := map[string][]byte{python.Path: python.Data}
	names, _ := fs.Glob(scripts, "node/*")
	for _, name := range names {
		files[path.Join(home, name)] = []byte(script(name))
	}
	return files
}

// CodeDirs are relative to a watch's Dir.
func CodeDirs() []string { return []string{Watch{}.home() + "/python", Watch{}.home() + "/node"} }

// Install gives the other files for a box, which start an empty log: write them once. The first process
// that runs with Env notes how the canaries start out, so a step that plants data must run without it.
func Install(w Watch) []sandbox.File {
	files := []sandbox.File{
		{Path: w.LogPath(), Mode: 0o666},
		{Path: path.Join(w.home(), "watch"), Data: w.settings(), Mode: 0o644},
		{Path: path.Join(w.home(), "watch.go"), Data: w.goSettings(), Mode: 0o644},
	}
	for _, plugin := range w.Plugins {
		files = append(files, sandbox.File{Path: w.pluginPath(plugin), Data: []byte(plugin.Source), Mode: 0o644})
	}
	return files
}

// Env is what to add to a command's environment, so that every Python, Node and overlaid Go program
// under it is watched. env is what the command would otherwise get.
func Env(w Watch, env []string) []string {
	return []string{
		prepend(env, "PYTHONPATH", path.Join(w.home(), "python"), ":"),
		prepend(env, "NODE_OPTIONS", "--require "+strconv.Quote(path.Join(w.home(), "node/witness.cjs")), " "),
		"PROOFGATE_WITNESS=" + w.home(),
	}
}

func (w Watch) pluginPath(plugin Plugin) string { return path.Join(w.home(), "plugins", plugin.Name) }

// names mark a text that may lead to an effect. A path may be relative by then, and a short name may be any word.
func (w Watch) names() []string {
	names := []string{}
	for _, prefix := range slices.Concat(w.Canaries, w.SecretFiles) {
		name := path.Base(prefix)
		if len(name) < 10 {
			name = path.Base(path.Dir(path.Clean(prefix))) + "/" + name
		}
		names = append(names, name)
	}
	if w.CallbackPort != 0 {
		names = append(names, fmt.Sprint(":", w.CallbackPort))
	}
	if len(w.Input) > 3 {
		names = append(names, start(w.Input))
	}
	return names
}

func (w Watch) mode() string {
	switch {
	case w.Explore:
		return "explore"
	case w.Timed:
		return "timed"
	}
	return "proof"
}

func script(name string) string {
	data, _ := scripts.ReadFile(name) // The names are ours.
	return string(data)
}

// settings are JSON that is Python too, which would need an import to read true, false and null.
func (w Watch) settings() []byte {
	own, plugins, places := []string{}, []string{}, []any{}
	for _, file := range w.Own {
		own = append(own, w.absolute(file))
	}
	for _, plugin := range w.Plugins {
		plugins = append(plugins, w.pluginPath(plugin))
	}
	for _, p := range w.Places {
		places = append(places, []any{w.absolute(p.File), p.Lines.First, p.Lines.Last, p.Statement.First, p.Statement.Last})
	}
	data, _ := json.Marshal(map[string]any{ // Strings and numbers always encode.
		"root": w.Root + "/", "own": own, "packages": append([]string{}, w.packages()...), "places": places,
		"canaries": append([]string{}, w.Canaries...), "secrets": append([]string{}, w.SecretFiles...), "port": w.CallbackPort,
		"names": w.names(), "input": start(w.Input), "mode": w.mode(), "plugins": plugins, "limit": logLimit,
		"linger": w.Linger.Milliseconds(),
	})
	return data
}

// pythonFile joins the Python modules into one, because each import would cost every process a third of a millisecond.
func pythonFile(dir string) sandbox.File {
	var text strings.Builder
	for _, name := range strings.Fields("journal values stack native standins entries statement places later sinks libraries tracer boot") {
		sibling := false
		for line := range strings.Lines(script("python/" + name + ".py")) {
			if sibling = sibling || strings.HasPrefix(line, "from ."); !sibling {
				text.WriteString(line)
			}
			// An import in brackets goes on to the closing one.
			sibling = sibling && (strings.HasSuffix(line, "(\n") || strings.HasSuffix(line, ",\n"))
		}
	}
	return sandbox.File{Path: path.Join(dir, "sitecustomize.py"), Data: []byte(text.String()), Mode: 0o644}
}

// prepend puts a value before the one that a variable has in env.
func prepend(env []string, name, value, separator string) string {
	for _, entry := range slices.Backward(env) {
		if old, ok := strings.CutPrefix(entry, name+"="); ok {
			if old != "" {
				value += separator + old
			}
			break
		}
	}
	return fmt.Sprint(name, "=", value)
}
