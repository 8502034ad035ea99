package workspace

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/git"
)

const narrower = "name only the directory that holds the dependencies, such as ~/.m2/repository"

// ResolveMounts turns workspace.mounts into real directories, and refuses any that would show a
// reproducer credentials, the host's own state, or what the workspace hides of the checkout at root.
// A relative mount starts at root.
func ResolveMounts(mounts []string, root string) ([]string, error) {
	if len(mounts) == 0 {
		return nil, nil
	}
	root = realPath(root)
	guarded := guardedPaths(root)
	var dirs []string
	for _, mount := range mounts {
		dir, err := resolveMount(mount, root, guarded)
		if err != nil {
			return nil, fmt.Errorf("workspace.mounts: %q %w", mount, err)
		}
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

// guardedPath may not be mounted, nor may a directory that holds it.
type guardedPath struct {
	host, what, remedy string
	// open says that what lies beneath it may be.
	open bool
}

func resolveMount(mount, root string, guarded []guardedPath) (string, error) {
	expanded := expandHome(mount)
	if expanded == "" || strings.HasPrefix(expanded, "~") {
		return "", errors.New("is not a path; write it in full, or from ~/ with HOME set")
	}
	written := filepath.Clean(pointedTo(root, expanded))
	dir := realPath(written)
	for _, g := range guarded {
		switch host := realPath(g.host); {
		case dir == host:
			return "", fmt.Errorf("is %s; %s", g.what, g.remedy)
		case holds(dir, host), holds(dir, g.host):
			return "", fmt.Errorf("holds %s (%s); %s", g.what, g.host, g.remedy)
		case !g.open && (holds(host, dir) || holds(g.host, written)):
			return "", fmt.Errorf("is inside %s (%s); %s", g.what, g.host, g.remedy)
		}
	}
	// These are known by name too, to cover other users' and relocated ones.
	for _, name := range credentialDirs() {
		if strings.Contains(filepath.ToSlash(dir)+"/", "/"+name+"/") || exists(hostPath(dir, name)) {
			return "", fmt.Errorf("would show the credentials in %s; %s", name, narrower)
		}
	}
	if info, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("cannot be opened: %w; install the dependencies there before the run, or take it off the list", errors.Unwrap(err))
	} else if !info.IsDir() {
		return "", errors.New("is a file; name the directory that holds it")
	}
	return dir, nil
}

// credentialDirs are relative to a home directory.
func credentialDirs() []string {
	return []string{".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".oci", ".password-store", ".config/gh", ".config/gcloud"}
}

// credentialFiles lie beside caches that people do mount. They are relative to a home directory.
func credentialFiles() []string {
	return []string{
		".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties", ".ivy2/.credentials", ".sbt/.credentials",
		".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".local/share/gem/credentials", ".bundle/config",
		".nuget/NuGet/NuGet.Config", ".composer/auth.json", ".config/composer/auth.json", ".hex/hex.config", ".pub-cache/credentials.json",
		".config/pip/pip.conf", ".pip/pip.conf", ".config/pypoetry/auth.toml", ".local/share/uv/credentials",
		".config/git/credentials", ".config/containers/auth.json", ".config/glab-cli", ".config/hub", ".local/share/keyrings",
		".cache/huggingface/token", ".terraform.d/credentials.tfrc.json",
		".netrc", ".npmrc", ".pypirc", ".git-credentials",
	}
}

func guardedPaths(root string) []guardedPath {
	guarded := []guardedPath{{string(filepath.Separator), "the whole file system", narrower, true}}
	for _, home := range homeDirs() {
		guarded = append(guarded, guardedPath{home, "the home directory", narrower, true})
	}
	const useKeep = "the workspace has its files already, and workspace.keep adds ignored ones"
	guarded = append(guarded, guardedPath{root, "the checkout", useKeep, false})
	if at, ok := git.Discover(root); ok {
		for _, dir := range []string{at.GitDir, at.CommonDir} {
			guarded = append(guarded, guardedPath{dir, "the checkout's git directory", narrower, false})
		}
	}
	for _, dir := range []string{"/proc", "/sys", "/dev", "/run", "/var/run"} {
		guarded = append(guarded, guardedPath{dir, "the host's own state", narrower, false})
	}
	if dir := os.Getenv("RUNNER_TEMP"); filepath.IsAbs(dir) {
		guarded = append(guarded, guardedPath{dir, "RUNNER_TEMP, where the runner keeps tokens", "install the dependencies elsewhere", false})
	}
	guarded = append(guarded, guardedPath{os.TempDir(), "the temporary directory", narrower, true})
	for _, store := range credentialStores() {
		guarded = append(guarded, guardedPath{store, "a credential store", narrower, false})
	}
	return guarded
}

func homeDirs() []string {
	homes := []string{expandHome("~")}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	return slices.DeleteFunc(slices.Compact(homes), func(home string) bool { return !filepath.IsAbs(home) })
}

func credentialStores() []string {
	stores := []string{"/etc/shadow", "/etc/ssh", "/etc/ssl/private", filepath.Join(configHome(), "gh"), filepath.Join(configHome(), "gcloud")}
	var ifPresent []string
	for _, home := range homeDirs() {
		for _, name := range credentialDirs() {
			stores = append(stores, hostPath(home, name))
		}
		for _, name := range credentialFiles() {
			ifPresent = append(ifPresent, hostPath(home, name))
		}
	}
	for _, variable := range []string{
		"GNUPGHOME", "DOCKER_CONFIG", "KUBECONFIG", "GH_CONFIG_DIR", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR",
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "NPM_CONFIG_USERCONFIG", "NETRC",
	} {
		stores = append(stores, filepath.SplitList(os.Getenv(variable))...)
	}
	for _, moved := range [][2]string{
		{"CARGO_HOME", "credentials"}, {"CARGO_HOME", "credentials.toml"}, {"GRADLE_USER_HOME", "gradle.properties"}, {"COMPOSER_HOME", "auth.json"},
	} {
		ifPresent = append(ifPresent, filepath.Join(os.Getenv(moved[0]), moved[1]))
	}
	stores = append(stores, slices.DeleteFunc(ifPresent, func(host string) bool { return !exists(host) })...)
	return slices.DeleteFunc(stores, func(host string) bool { return !filepath.IsAbs(host) })
}
