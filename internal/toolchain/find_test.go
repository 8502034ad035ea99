//go:build linux

package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const elf = "\x7fELF"

// fakeHost lays files under a home directory, with the checkout at ~/repo. "->" makes a link, and
// "~" stands for the home in links, texts and variables.
func fakeHost(t *testing.T, files map[string]string, env ...string) (home string) {
	home = realPath(t.TempDir())
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	for _, entry := range append(env, "HOME=~") {
		name, value, _ := strings.Cut(strings.ReplaceAll(entry, "~", home), "=")
		t.Setenv(name, value)
	}
	for name, text := range files {
		path := filepath.Join(home, name)
		text = strings.ReplaceAll(text, "~", home)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "->"); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// filesOf reads "path content" lines. A program's content may be left out.
func filesOf(listings ...string) map[string]string {
	files := map[string]string{}
	for _, line := range strings.Split(strings.Join(listings, "\n"), "\n") {
		if name, text, hasText := strings.Cut(strings.TrimSpace(line), " "); hasText {
			files[name] = strings.ReplaceAll(text, `\n`, "\n")
		} else if name != "" {
			files[name] = elf
		}
	}
	return files
}

func pythonAt(prefix string) string {
	return prefix + "/bin/python3.12\n" + prefix + "/bin/python3 ->python3.12\n" + prefix + "/lib/python3.12/os.py\n"
}

func nodeAt(prefix, major, minor string) string {
	return prefix + "/bin/node\n" + prefix + "/lib/node_modules/npm/package.json\n" +
		prefix + `/include/node/node_version.h #define NODE_MAJOR_VERSION ` + major + `\n#define NODE_MINOR_VERSION ` + minor + "\n"
}

func TestKitFindsToolsAndShowsOnlyTheirDirectories(t *testing.T) {
	pyenv := ".pyenv/shims/python3 export PYENV_ROOT=~/.pyenv\n.pyenv/version 3.11.7\n" +
		pythonAt(".pyenv/versions/3.11.7") + pythonAt(".pyenv/versions/3.12.9") + pythonAt(".pyenv/versions/3.12.10")
	rust := `.cargo/bin/rustup
		.cargo/bin/cargo ->rustup
		.cargo/credentials.toml
		.rustup/settings.toml default_toolchain = "stable-x86_64"
		.rustup/toolchains/stable-x86_64/bin/cargo
		.rustup/toolchains/stable-x86_64/lib/x
		.rustup/toolchains/1.80.0-x86_64/bin/cargo
		.rustup/toolchains/1.80.0-x86_64/lib/x
		`
	venv := "repo/.venv/pyvenv.cfg home = ~/py/bin\n"
	// want is a program, and then all that is visible; or a part of the error.
	for _, test := range []struct{ name, files, env, tool, want string }{
		{"pyenv", pyenv, "PATH=~/.pyenv/shims", "PYTHON", ".pyenv/versions/3.11.7/bin/python3 .pyenv/versions/3.11.7"},
		{"pyenv by prefix", pyenv + "repo/.python-version 3.12", "PATH=~/.pyenv/shims", "PYTHON", ".pyenv/versions/3.12.10/bin/python3 .pyenv/versions/3.12.10"},
		{"pyenv by variable", pyenv + "repo/.python-version 3.12", "PATH=~/.pyenv/shims PYENV_VERSION=3.12.9", "PYTHON", ".pyenv/versions/3.12.9/bin/python3 .pyenv/versions/3.12.9"},
		{"pyenv given a path", pyenv + pythonAt("other") + "repo/.python-version ../../other", "PATH=~/.pyenv/shims", "PYTHON", ".pyenv/versions/3.11.7/bin/python3 .pyenv/versions/3.11.7"},
		{"pyenv given a link", pyenv + "token hunter2\nrepo/.python-version ->~/token", "PATH=~/.pyenv/shims", "PYTHON", ".pyenv/versions/3.11.7/bin/python3 .pyenv/versions/3.11.7"},
		{"pyenv's system", pyenv + pythonAt("py") + "repo/.python-version system", "PATH=~/.pyenv/shims:~/py/bin", "PYTHON", "py/bin/python3 py"},
		{"pyenv lacks it", pyenv + "repo/.python-version 3.9", "PATH=~/.pyenv/shims", "PYTHON", "run `pyenv install 3.9`"},
		{"conda's base", pythonAt("conda") + "conda/condabin/conda\nconda/.condarc\nconda/envs/x", "PATH=~/conda/bin", "PYTHON", "conda/bin/python3 conda/bin conda/lib"},
		{"installed into .local", pythonAt(".local") + ".local/share/keyrings/x", "PATH=~/.local/bin", "PYTHON", ".local/bin/python3 .local/bin/python3 .local/bin/python3.12 .local/lib/python3.12"},
		{"user's packages", pythonAt("py") + ".local/lib/python3.12/site-packages/x", "PATH=~/py/bin", "PYTHON", "py/bin/python3 .local/lib/python3.12/site-packages py"},
		{"venv", pythonAt("py") + venv + "repo/.venv/bin/python ->~/py/bin/python3.12", "PATH=", "PYTHON", "repo/.venv/bin/python py"},
		{"venv of copies", pythonAt("py") + venv + "repo/.venv/bin/python", "PATH=", "PYTHON", "repo/.venv/bin/python py py/bin/python3"},
		{"uv's venv", pythonAt("uv/3.12.1") + venv + "uv/3.12 ->3.12.1\nrepo/.venv/bin/python ->~/uv/3.12/bin/python3.12", "PATH=", "PYTHON", "repo/.venv/bin/python uv/3.12.1 uv/3.12/bin/python3.12"},
		{"venv outside", pythonAt("py") + "v/pyvenv.cfg\nv/pip.conf\nv/lib/x\nv/bin/python ->~/py/bin/python3.12", "PATH=~/v/bin", "PYTHON", "v/bin/python py v/bin v/bin/python v/lib v/pyvenv.cfg"},
		{"venv that points at a secret", ".ssh/bin/python3 key\n.ssh/lib/x\n" + venv + "repo/.venv/bin/python ->~/.ssh/bin/python3", "PATH=", "PYTHON", "has lost its Python"},
		{"the checkout on PATH", nodeAt("n", "22", "1") + "repo/bin/node", "PATH=~/repo/bin:.:~/n/bin", "NODE", "n/bin/node n"},
		{"a link in the checkout", ".ssh/lib/key\n.ssh/bin/node\nrepo/bin/node ->~/.ssh/bin/node", "PATH=~/repo/bin", "NODE", "repo/bin/node"},
		{"nvm", nodeAt(".nvm/versions/node/v20.1.0", "20", "1") + nodeAt(".nvm/versions/node/v22.1.0", "22", "1") + "repo/.nvmrc 20", "PATH=", "NODE", ".nvm/versions/node/v20.1.0/bin/node .nvm/versions/node/v20.1.0"},
		{"npm's token", nodeAt("n", "22", "1") + "n/etc/npmrc", "PATH=~/n/bin", "NODE", "n/bin/node n/bin n/include n/lib"},
		{"volta", nodeAt(".volta/tools/image/node/22.1.0", "22", "1") + `.volta/bin/volta-shim
			.volta/bin/node ->volta-shim
			repo/package.json {"volta": {"node": "22.1.0"}}`, "PATH=~/.volta/bin", "NODE", ".volta/tools/image/node/22.1.0/bin/node .volta/tools/image/node/22.1.0"},
		{"asdf", nodeAt(".asdf/installs/nodejs/22.1.0", "22", "1") + ".asdf/shims/node\nrepo/.tool-versions nodejs 22.1.0", "PATH=~/.asdf/shims", "NODE", ".asdf/installs/nodejs/22.1.0/bin/node .asdf/installs/nodejs/22.1.0"},
		{"mise", nodeAt("mise/installs/node/22.1.0", "22", "1") + "bin/mise\nmise/shims/node ->~/bin/mise\nrepo/mise.toml [tools]\\nnode = \"22\"", "PATH=~/mise/shims", "NODE", "mise/installs/node/22.1.0/bin/node mise/installs/node/22.1.0"},
		{"sdkman", ".sdkman/candidates/java/21/bin/java\n.sdkman/candidates/java/21/lib/x\n.sdkman/candidates/java/current ->21", "PATH=", "JAVA", ".sdkman/candidates/java/21/bin/java .sdkman/candidates/java/21"},
		{"ccache", "cache/ccache\ncache/cc ->ccache\ngcc/bin/cc\ngcc/lib/x", "PATH=~/cache:~/gcc/bin", "CC", "gcc/bin/cc gcc"},
		{"clang's name", "llvm/bin/clang-19\nllvm/bin/clang++ ->clang-19\nllvm/lib/x\ngcc/bin/c++", "PATH=~/gcc/bin:~/llvm/bin CXX=clang++", "CXX", "llvm/bin/clang++ llvm"},
		{"no compiler", "jre/bin/java", "PATH=~/jre/bin", "JAVAC", "javac is not on PATH: install a JDK"},
		{"old Go", "sdk/bin/go\nsdk/pkg/tool/x\nsdk/VERSION go1.22.3\nrepo/go.mod go 1.23.0", "PATH=~/sdk/bin", "GO", "needs Go 1.23.0"},
		{"rustup", rust, "PATH=~/.cargo/bin", "cargo", ".rustup/toolchains/stable-x86_64/bin .rustup/toolchains/stable-x86_64"},
		{"rustup pinned", rust + `repo/rust-toolchain.toml [toolchain]\nchannel = "1.80"`, "PATH=~/.cargo/bin", "cargo", ".rustup/toolchains/1.80.0-x86_64/bin .rustup/toolchains/1.80.0-x86_64"},
		{"rbenv", ".rbenv/shims/ruby RBENV_ROOT\n.rbenv/versions/3.3.0/bin/ruby\n.rbenv/versions/3.3.0/lib/x\nrepo/.ruby-version ruby-3.3.0", "PATH=~/.rbenv/shims", "ruby", ".rbenv/versions/3.3.0/bin .rbenv/versions/3.3.0"},
		{"one file in ~/bin", "bin/jq\nbin/deploy\nlib/x", "PATH=~/bin", "jq", "bin bin/jq"},
		{"a script's interpreter", pythonAt("py") + "bin/lint #!/usr/bin/env python3", "PATH=~/bin:~/py/bin", "lint", "bin bin/lint py"},
		{"missing program", "", "PATH=", "jq", "workspace.tools: jq is not on PATH"},
	} {
		t.Run(test.name, func(t *testing.T) {
			home := fakeHost(t, filesOf(test.files, "repo/README"), strings.Fields(test.env)...)
			request := Request{Root: home + "/repo", Placeholders: []string{test.tool}}
			if strings.ToLower(test.tool) == test.tool {
				request.Programs = request.Placeholders
			}
			kit, err := NewFinder(true).Kit(request)
			if err != nil {
				if !strings.Contains(err.Error(), test.want) {
					t.Fatal(err)
				}
				return
			}
			got := []string{kit.Tools[test.tool]}
			if got[0] == "" {
				got[0] = kit.Path[0]
			}
			got = append(got, slices.DeleteFunc(kit.Visible, func(path string) bool { return path == "/var/lib/gems" })...)
			if got := strings.ReplaceAll(strings.Join(got, " "), home+"/", ""); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestKitRunsNothingOfTheRepository(t *testing.T) {
	const script = `#!/bin/sh\n: > ~/ran`
	home := fakeHost(t, filesOf(pythonAt("py"), "repo/.venv/pyvenv.cfg home = ~/py/bin", "repo/.venv/bin/python "+script,
		"repo/.venv/bin/node "+script, "repo/.venv/bin/go "+script), "PATH=~/repo/.venv/bin")
	for _, root := range []string{home + "/repo", ""} {
		finder, request := NewFinder(true), Request{Root: root, Lang: "typescript", Placeholders: []string{"PYTHON", "NODE", "GO"}}
		kit, err := finder.Kit(request)
		// With no backend, warming would panic if it meant to let that go write to the cache.
		if err := errors.Join(err, finder.Warm(t.Context(), nil, nil, request, kit)); err != nil || isFile(home+"/ran") || within(kit.HostPython, home+"/repo") {
			t.Errorf("error: %v; ran: %v", err, isFile(home+"/ran"))
		}
	}
}

func TestTypeScriptNeedsARecentNode(t *testing.T) {
	for _, test := range []struct{ major, minor, argv, want string }{
		{"22", "5", "{{NODE}} poc.ts", "install Node.js 22.6 or later"},
		{"22", "5", "{{NODE}} --import tsx poc.ts", "size=384\n"},
		{"20", "0", "{{NODE}} node_modules/.bin/jest a.test.ts", "size=384\n"},
		{"22", "6", "{{NODE}} poc.mts", "--experimental-strip-types"},
		{"24", "0", "node poc.ts", "--experimental-transform-types"},
		{"26", "0", "node poc.ts", "size=384\n"},
	} {
		fakeHost(t, filesOf(nodeAt("n", test.major, test.minor)), "PATH=~/n/bin")
		kit, err := NewFinder(true).Kit(Request{Lang: "typescript", Placeholders: []string{"NODE"}, Commands: [][]string{strings.Fields(test.argv)}})
		got := strings.Join(kit.Env, "\n")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestKitUsesADownloadedGo(t *testing.T) {
	downloaded := "go/pkg/mod/golang.org/toolchain@v0.0.1-go1.24.1.linux-" + runtime.GOARCH
	home := fakeHost(t, filesOf("sdk/bin/go\nsdk/VERSION go1.22.3\nrepo/go.mod go 1.23.0\ngo/pkg/mod/cache/x", downloaded+"/bin/go", downloaded+"/VERSION go1.24.1"), "PATH=~/sdk/bin")
	kit, err := NewFinder(true).Kit(Request{Root: home + "/repo", Placeholders: []string{"GO"}})
	if err != nil || kit.Tools["GO"] != home+"/"+downloaded+"/bin/go" || !slices.Equal(kit.Visible, []string{home + "/go/pkg/mod"}) {
		t.Errorf("got %+v, %v", kit, err)
	}
}

func TestKitKeepsTheOrderOfPath(t *testing.T) {
	home := fakeHost(t, filesOf(nodeAt("n", "22", "1"), pythonAt("conda"), "conda/bin/node", "conda/bin/pytest"), "PATH=~/n/bin:~/conda/bin")
	kit, err := NewFinder(true).Kit(Request{Commands: [][]string{{"pytest"}, {"sh", "-c", "cd x && node y.js && echo java"}}})
	if err != nil || !slices.Equal(kit.Path, []string{home + "/n/bin", home + "/conda/bin"}) {
		t.Errorf("got %v, %v", kit.Path, err)
	}
}

func TestKitForAnImageShowsNothingOfTheHost(t *testing.T) {
	fakeHost(t, filesOf(".cargo/registry/x\ngo/pkg/mod/cache/x\n.nuget/packages/x"))
	kit, err := NewFinder(false).Kit(Request{Lang: "go", Placeholders: []string{"PYTHON", "GO", "DOTNET"}, Programs: []string{"cargo", "ruby", "jq"}})
	if err != nil || kit.Tools["PYTHON"] != "python3" || len(kit.Visible)+len(kit.Throwaway)+len(kit.Path) != 0 {
		t.Errorf("got %+v, %v", kit, err)
	}
}

func TestCachedBuildsOnceForEachKey(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var built string
	for _, key := range []string{"a", "b", "a"} {
		data, err := NewFinder(true).Cached("", "/bin/sh", key, func() ([]byte, error) {
			built += key
			return []byte(key), nil
		})
		if err != nil || string(data) != key {
			t.Fatalf("%s: got %q, %v", key, data, err)
		}
	}
	if built != "ab" {
		t.Errorf("built %q", built)
	}
}
