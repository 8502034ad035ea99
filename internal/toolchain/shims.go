package toolchain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// behindShim is the program that a version manager's shim would run, or the candidate itself if it
// is no shim. It is "" if the search should go on along PATH.
func (s search) behindShim(candidate string) (string, error) {
	dir, name := filepath.Dir(candidate), filepath.Base(candidate)
	manager := filepath.Dir(dir)
	switch target := filepath.Base(realPath(candidate)); {
	case target == name && filepath.Base(dir) != "shims" && !isRustupProxy(candidate):
		return candidate, nil
	case target == "ccache" || target == "sccache" || target == "distcc":
		return "", nil
	case target == "snap":
		return firstExecutable(filepath.Join("/snap", name, "current/bin", name)), nil
	case target == "volta-shim":
		return s.behindVolta(manager, name), nil
	case target == "rustup" || isRustupProxy(candidate):
		return s.behindRustup(name)
	case filepath.Base(dir) != "shims":
		return candidate, nil
	case isDir(filepath.Join(manager, "installs")):
		return s.behindAsdf(manager, name), nil
	default:
		return s.behindEnvShim(candidate)
	}
}

// behindEnvShim reads the shims of pyenv and its relatives.
func (s search) behindEnvShim(shim string) (string, error) {
	root, script := filepath.Dir(filepath.Dir(shim)), readStart(shim, 4096)
	for _, manager := range []struct{ name, file string }{
		{"pyenv", ".python-version"}, {"rbenv", ".ruby-version"}, {"nodenv", ".node-version"}, {"goenv", ".go-version"},
		{"jenv", ".java-version"}, {"plenv", ".perl-version"}, {"phpenv", ".php-version"},
	} {
		variable := strings.ToUpper(manager.name)
		if !strings.Contains(script, variable+"_ROOT") {
			continue
		}
		wanted := versionNames(strings.ReplaceAll(os.Getenv(variable+"_VERSION"), ":", " "), s.nearest(manager.file), readText(filepath.Join(root, "version")))
		installed := len(wanted) == 0
		for _, name := range wanted {
			dir := installedVersion(filepath.Join(root, "versions"), strings.TrimPrefix(name, "ruby-"))
			installed = installed || dir != "" || name == "system"
			if program := filepath.Join(dir, "bin", filepath.Base(shim)); dir != "" && isExecutable(program) {
				return program, nil
			}
		}
		if !installed {
			return "", notInstalled(manager.name, wanted[0], manager.name+" install")
		}
		return "", nil
	}
	return shim, nil
}

func notInstalled(manager, name, command string) error {
	name = finding.Printable(finding.Clip(name, 40))
	return fmt.Errorf("%s is set to version %s, which is not installed: run `%s %s`", manager, name, command, name)
}

// versionNames is the versions in the first text that has any. A path is no version: it would let a
// repository choose a directory of the host.
func versionNames(texts ...string) []string {
	for _, text := range texts {
		var names []string
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(line, "#")
			names = append(names, slices.DeleteFunc(strings.Fields(line), func(name string) bool { return !isVersionName(name) })...)
		}
		if len(names) > 0 {
			return names
		}
	}
	return nil
}

func isVersionName(name string) bool {
	return filepath.IsLocal(name) && !strings.HasPrefix(name, ".") && !strings.Contains(name, "..")
}

// installedVersion is the directory of that name, or else the newest whose name goes on from it; or "".
func installedVersion(versions, name string) string {
	if !isVersionName(name) {
		return ""
	}
	exact := filepath.Join(versions, name)
	if isDir(exact) {
		return exact
	}
	for _, dir := range newestFirst(glob(versions, "*")) {
		if strings.HasPrefix(dir, exact+".") || strings.HasPrefix(dir, exact+"-") {
			return dir
		}
	}
	return ""
}

// behindAsdf reads the layout that asdf and mise share.
func (s search) behindAsdf(root, name string) string {
	configs := []string{
		s.nearest("mise.toml", ".mise.toml"), s.nearest(".tool-versions"),
		readText(filepath.Join(s.home, ".config/mise/config.toml")), readText(filepath.Join(s.home, ".tool-versions")),
	}
	for _, plugin := range glob(root, "installs/*") {
		key := filepath.Base(plugin)
		wanted := strings.Fields(os.Getenv("ASDF_" + strings.ToUpper(key) + "_VERSION"))
		for _, config := range configs {
			wanted = append(wanted, setting(config, key)...)
			if key == "node" {
				wanted = append(wanted, setting(config, "nodejs")...)
			}
		}
		for _, version := range wanted {
			if version == "system" {
				break
			}
			if dir := installedVersion(plugin, version); dir != "" {
				if program := firstExecutable(filepath.Join(dir, "bin", name), filepath.Join(dir, "go/bin", name), filepath.Join(dir, name)); program != "" {
					return program
				}
			}
		}
	}
	return ""
}

func (s search) behindVolta(root, name string) string {
	var project struct{ Volta struct{ Node string } }
	var user struct{ Node struct{ Runtime string } }
	// A file that is missing or broken pins nothing.
	_ = json.Unmarshal([]byte(s.nearest("package.json")), &project)
	_ = json.Unmarshal([]byte(readText(filepath.Join(root, "tools/user/platform.json"))), &user)
	images := filepath.Join(root, "tools/image")
	var programs []string
	if dir := installedVersion(filepath.Join(images, "node"), cmp.Or(project.Volta.Node, user.Node.Runtime)); dir != "" {
		programs = append(programs, filepath.Join(dir, "bin", name))
	}
	for _, dir := range newestFirst(glob(images, "yarn/*/bin", "pnpm/*/bin", "packages/*/bin")) {
		programs = append(programs, filepath.Join(dir, name))
	}
	return firstExecutable(programs...)
}

// nearest is the text of the first of these files in the checkout or a directory above it.
// Links are passed over, since the text may end up in a message.
func (s search) nearest(names ...string) string {
	for dir := s.root; dir != ""; dir = filepath.Dir(dir) {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if info, err := os.Lstat(path); err == nil && (info.Mode().IsRegular() || !s.inCheckout(path) || s.inCheckout(realPath(path))) {
				return readText(path)
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

func firstExecutable(programs ...string) string {
	if i := slices.IndexFunc(programs, isExecutable); i >= 0 {
		return programs[i]
	}
	return ""
}
