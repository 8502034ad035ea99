package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"proofgate/internal/hooks/places"
	"proofgate/internal/toolcall/shell"
)

// Hermes manages the plugin in every profile.
type Hermes struct {
	Places places.Places
}

type profile struct {
	name, home string
	file       settingsFile
	config     *yamlFile
}

func (p profile) pluginDir() string { return filepath.Join(p.home, "plugins", pluginName) }

func (p profile) result(state State, detail string) Result {
	return Result{Place: "profile " + p.name + " (" + p.home + ")", State: state, Detail: detail}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// foreign reports whether something that we did not write has the plugin's name.
func (p profile) foreign() bool {
	return exists(p.pluginDir()) && !exists(filepath.Join(p.pluginDir(), markerFile))
}

func (h Hermes) profiles() ([]profile, error) {
	var profiles []profile
	for i, home := range h.Places.HermesProfiles() {
		p := profile{name: filepath.Base(home), home: home}
		if i == 0 {
			p.name = "default"
		}
		var err error
		if p.file, err = readSettings(filepath.Join(home, "config.yaml"), 0o600); err != nil {
			return nil, err
		}
		if p.config, err = parseYAML(p.file.text); err != nil {
			return nil, p.file.refuse(err)
		}
		profiles = append(profiles, p)
	}
	if len(profiles) == 0 {
		return nil, errors.New("cannot tell where Hermes keeps its profiles\nset HERMES_HOME to an absolute path")
	}
	return profiles, nil
}

func isPluginName(item *yaml.Node) bool { return item.Value == pluginName }

func (h Hermes) isShellHook(item *yaml.Node) bool {
	command := lookup(item, "command")
	if command == nil {
		return false
	}
	script, err := shell.Parse(command.Value, homeOf(h.Places))
	return hookCommand(script, err, h.Places) != nil
}

// shellHookEvents lists the events at which a shell hook runs proofgate.
func (h Hermes) shellHookEvents(config *yamlFile) []string {
	var events []string
	hooks := lookup(config.root, "hooks")
	for i := 0; hooks != nil && hooks.Kind == yaml.MappingNode && i < len(hooks.Content); i += 2 {
		if event := hooks.Content[i].Value; config.indexOf(h.isShellHook, "hooks", event) >= 0 {
			events = append(events, event)
		}
	}
	return events
}

func (h Hermes) dropShellHooks(config *yamlFile) {
	for _, event := range h.shellHookEvents(config) {
		config.removeItems(h.isShellHook, "hooks", event)
	}
}

// enabled returns the text of a configuration that loads the plugin.
func (h Hermes) enabled(config *yamlFile) ([]byte, error) {
	if config.indexOf(isPluginName, "plugins", "enabled") < 0 {
		if err := config.appendItem(pluginName, "plugins", "enabled"); err != nil {
			return nil, err
		}
	}
	config.removeItems(isPluginName, "plugins", "disabled")
	h.dropShellHooks(config)
	return config.encode()
}

// Install changes no profile unless it can change them all, and the daemon has denied a trial call.
func (h Hermes) Install(ctx context.Context) ([]Result, error) {
	profiles, err := h.profiles()
	if err != nil {
		return nil, err
	}
	for _, p := range profiles {
		if p.foreign() {
			return nil, fmt.Errorf("%s has no %s marker, so Proofgate did not write it\nnothing was changed: move it away, and run this again", p.pluginDir(), markerFile)
		}
		if p.config.text, err = h.enabled(p.config); err != nil {
			return nil, p.file.refuse(err)
		}
	}
	if err := probeOrStart(ctx, h.Places); err != nil {
		return nil, err
	}
	var results []Result
	for _, p := range profiles {
		written, err := h.writePlugin(p.pluginDir())
		if err != nil {
			return results, err
		}
		enabled, err := p.file.write(p.config.text)
		if err != nil {
			return results, err
		}
		if written || enabled {
			results = append(results, p.result(Installed, "it loads when Hermes next starts"))
		} else {
			results = append(results, p.result(Unchanged, ""))
		}
	}
	return results, nil
}

// unregistered returns the text of a profile's configuration without anything of ours.
func (h Hermes) unregistered(p profile) ([]byte, error) {
	h.dropShellHooks(p.config)
	if !p.foreign() { // else the registration is that plugin's
		p.config.removeItems(isPluginName, "plugins", "enabled")
		p.config.removeItems(isPluginName, "plugins", "disabled")
		p.config.removeKey("plugins", "entries", pluginName)
	}
	return p.config.encode()
}

// Uninstall removes our registration, settings, shell hooks and marked directory from every profile.
func (h Hermes) Uninstall() ([]Result, error) {
	profiles, err := h.profiles()
	if err != nil {
		return nil, err
	}
	for _, p := range profiles {
		if p.config.text, err = h.unregistered(p); err != nil {
			return nil, p.file.refuse(err)
		}
	}
	var results []Result
	for _, p := range profiles {
		result := p.result(NotInstalled, "")
		changed, err := p.file.write(p.config.text)
		if p.foreign() {
			result.Detail = p.pluginDir() + " is not Proofgate's, and stays"
		} else if err == nil && exists(p.pluginDir()) {
			changed, err = true, os.RemoveAll(p.pluginDir())
		}
		if err != nil {
			return results, err
		}
		if changed {
			result.State = Removed
		}
		results = append(results, result)
	}
	return results, nil
}

// Status reports on every profile.
func (h Hermes) Status() ([]Result, error) {
	profiles, err := h.profiles()
	var results []Result
	for _, p := range profiles {
		results = append(results, p.result(h.state(p)))
	}
	return results, err
}

func (h Hermes) state(p profile) (State, string) {
	listed := p.config.indexOf(isPluginName, "plugins", "enabled") >= 0
	shellHooks := h.shellHookEvents(p.config)
	switch {
	case p.foreign():
		return Incomplete, p.pluginDir() + " has no " + markerFile + " marker"
	case !exists(p.pluginDir()) && !listed && len(shellHooks) == 0:
		return NotInstalled, ""
	case !exists(p.pluginDir()):
		return Incomplete, "the plugin's directory is missing"
	}
	for _, file := range pluginFiles() {
		if !file.isIn(p.pluginDir()) {
			return Incomplete, file.name + " is missing, edited or from another version"
		}
	}
	switch {
	case !listed || p.config.indexOf(isPluginName, "plugins", "disabled") >= 0:
		return Disabled, "config.yaml does not enable the plugin"
	case len(shellHooks) > 0:
		return Duplicated, "a shell hook also runs proofgate at " + strings.Join(shellHooks, ", ")
	case !canStartDaemon(p.pluginDir()):
		return Incomplete, "the proofgate that installed it is gone, and there is none on PATH"
	}
	return Healthy, ""
}
