package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func configureNode(a *assembly, found *installation) error {
	var flags string
	if a.request.Lang == "typescript" || slices.ContainsFunc(a.request.Commands, needsTypeStripping) {
		var err error
		if flags, err = a.typeScriptFlags(*found); err != nil {
			return err
		}
	}
	// V8 sizes its heap by the host's memory, and would be killed before it collected garbage.
	a.sizeEnv(func(_, memoryMB int) []string {
		return []string{fmt.Sprintf("NODE_OPTIONS=--max-old-space-size=%d%s", memoryMB*3/4, flags)}
	})
	a.setenv("npm_config_offline=true", "npm_config_update_notifier=false")
	a.addPackageManagers()
	if a.request.Root != "" {
		if bin := filepath.Join(a.request.Root, "node_modules", ".bin"); isDir(bin) {
			a.Path = append(a.Path, bin)
		}
	}
	return nil
}

// addPackageManagers shows the programs that Corepack has downloaded, and the archives that Yarn's Plug'n'Play loads.
// Both lie beside settings that may hold a registry's token.
func (a *assembly) addPackageManagers() {
	a.setenv("COREPACK_ENABLE_NETWORK=0", "COREPACK_ENABLE_AUTO_PIN=0", "COREPACK_DEFAULT_TO_LATEST=0")
	cache, _ := os.UserCacheDir()
	if dir := a.hostDir(cmp.Or(os.Getenv("COREPACK_HOME"), filepath.Join(cache, "node/corepack"))); dir != "" {
		a.Visible = append(a.Visible, dir)
		a.setenv("COREPACK_HOME=" + dir)
	}
	if a.request.Root == "" || !isFile(filepath.Join(a.request.Root, ".pnp.cjs")) {
		return
	}
	yarn := filepath.Join(a.finder.home, ".yarn/berry")
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		yarn = filepath.Join(data, "yarn/berry")
	}
	if dir := a.hostDir(cmp.Or(os.Getenv("YARN_GLOBAL_FOLDER"), yarn)); dir != "" {
		a.Throwaway = append(a.Throwaway, partsIn(dir, "cache")...)
		a.setenv("YARN_GLOBAL_FOLDER=" + dir)
	}
}

func (a *assembly) typeScriptFlags(node installation) (string, error) {
	const quiet = " --disable-warning=ExperimentalWarning"
	installed, _ := a.finder.nodes.Get(node.program, func() (version, error) { return nodeVersion(node), nil })
	switch {
	case installed == nil || installed.atLeast(26):
		return "", nil
	case installed.atLeast(22, 7):
		return " --experimental-transform-types" + quiet, nil
	case installed.atLeast(22, 6):
		return " --experimental-strip-types" + quiet, nil
	case slices.ContainsFunc(a.request.Commands, needsTypeStripping):
		return "", fmt.Errorf("%s is version %s, which cannot run TypeScript: install Node.js 22.6 or later, or run the file with the project's tsx or tsc", node.program, installed)
	default:
		return "", nil
	}
}

// needsTypeStripping reports whether a command hands TypeScript to Node with no loader of its own.
func needsTypeStripping(argv []string) bool {
	all := words(argv)
	start := slices.IndexFunc(all, func(word string) bool { return word == "{{NODE}}" || word == "node" })
	if start < 0 {
		return false
	}
	for _, word := range all[start+1:] {
		flag, _, _ := strings.Cut(word, "=")
		if slices.Contains([]string{"-r", "--require", "--import", "--loader", "--experimental-loader"}, flag) {
			return false
		}
		if !strings.HasPrefix(word, "-") {
			return slices.Contains([]string{".ts", ".mts", ".cts"}, filepath.Ext(word))
		}
	}
	return false
}

// nodeVersion is nil if unknown. Only the system's own Node is ever run to ask.
func nodeVersion(node installation) version {
	if node.prefix == "" {
		return nil
	}
	header := strings.ReplaceAll(readText(filepath.Join(node.prefix, "include/node/node_version.h")), "#define ", "")
	numbers := slices.Concat(setting(header, "NODE_MAJOR_VERSION"), setting(header, "NODE_MINOR_VERSION"))
	if len(numbers) == 2 {
		return parseVersion(strings.Join(numbers, "."))
	}
	if !isSystem(node.program) {
		return nil
	}
	// Distributions package the header apart.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, node.program, "--version")
	command.Dir, command.Env = "/", []string{}
	output, _ := command.Output()
	return parseVersion(string(output))
}

func nvmDirs(s search) []string {
	nvm := cmp.Or(os.Getenv("NVM_DIR"), filepath.Join(s.home, ".nvm"))
	wanted := strings.TrimSpace(cmp.Or(s.nearest(".nvmrc"), readText(filepath.Join(nvm, "alias", "default"))))
	versions := filepath.Join(nvm, "versions", "node")
	if dir := installedVersion(versions, "v"+strings.TrimPrefix(wanted, "v")); dir != "" {
		return []string{filepath.Join(dir, "bin")}
	}
	return newestFirst(glob(versions, "*/bin"))
}
