package engine

import (
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

// sudo picks the commands that take another user's rights. Whether a named program may have them is for the user to
// say, and the other policies judge what it does. It is never right for a shell, or to get round a file's permissions.
func sudo(askable bool) func(*call) string {
	return func(c *call) string {
		for i, command := range c.tool.Commands {
			if !command.Is("sudo sudoedit doas su pkexec run0 runuser") {
				continue
			}
			for i+1 < len(c.tool.Commands) && c.tool.Commands[i].Wraps && c.tool.Commands[i].Code.Text == "" {
				i++
			}
			started := c.tool.Commands[i]
			if askable != (started == command || started.IsShell() || started.Is("su ls cat rm id whoami true")) {
				return command.Name + " runs with another user's rights. Do this as the current user if you can, " +
					"inside the project or your home directory, or else leave it to the user."
			}
		}
		return ""
	}
}

// downloadPipe leaves to the user an installer as projects publish them: fetched over HTTPS, and not if that fails.
func downloadPipe(askable bool) func(*call) string {
	isCareless := func(command *shell.Command) bool {
		options := shell.ParseOptions(command.Args, "--proto --retry")
		return command.Transfers() && (!command.Is("curl") || !options.Has("-f --fail") || options.Has("-k --insecure") ||
			!strings.HasPrefix(options.Operand(0), "https://"))
	}
	return eachCommand(func(command *shell.Command) string {
		// A download that only fills in a value, as in sh -c "echo $(curl ...)", is not the program.
		isProgram := slices.ContainsFunc(strings.FieldsFunc(command.Code.Text, func(r rune) bool { return r == '\n' || r == ';' }),
			func(line string) bool { return strings.TrimSpace(line) == shell.Unknown })
		if !isProgram || !command.Code.ComesFrom((*shell.Command).Transfers) || askable == command.Code.ComesFrom(isCareless) {
			return ""
		}
		return "This runs code straight from the network, unread. Download it to a file and read it first, " +
			"or use the project's package manager."
	})
}

// uploads holds each program's words that publish a package.
var uploads = []struct{ programs, verbs string }{
	{"npm pnpm yarn bun lerna changeset vsce ovsx deno jsr cargo poetry uv flit hatch pdm maturin rye dart flutter", "publish"},
	{"npm", "unpublish"},
	{"yarn", "npm publish"},
	{"twine maturin conan anaconda cabal", "upload"},
	{"gem helm nuget docker podman buildah nerdctl oras choco", "push"},
	{"docker podman", "image push"},
	{"docker podman", "manifest push"},
	{"docker", "compose push"},
	{"dotnet", "nuget push"},
	{"pod", "trunk push"},
	{"mix", "hex.publish"},
	{"goreleaser", "release"},
}

func packagePublish(command *shell.Command) string {
	options := shell.ParseOptions(command.Args, "--registry -w --workspace --filter -F --prefix -C --cwd --dir --directory --context --config")
	words := slices.DeleteFunc(shell.Texts(options.Operands), func(word string) bool { return strings.HasPrefix(word, "+") })
	if command.Is("yarn") && len(words) > 2 && words[0] == "workspace" {
		words = words[2:]
	}
	phrase := strings.Join(words, " ") + " "
	publishes := slices.ContainsFunc(uploads, func(upload struct{ programs, verbs string }) bool {
		return command.Is(upload.programs) && strings.HasPrefix(phrase, upload.verbs+" ")
	})
	switch {
	case command.Is("mvn mvnw"):
		publishes = slices.Contains(words, "deploy")
	case command.Is("gradle gradlew sbt"):
		publishes = slices.ContainsFunc(words, func(task string) bool {
			return strings.HasPrefix(task[strings.LastIndex(task, ":")+1:], "publish") && !strings.HasSuffix(task, "Local")
		})
	case command.Is("docker") && options.Has("--push"), command.Is("python") && strings.HasPrefix(phrase, "setup.py ") && slices.Contains(words, "upload"):
		publishes = true
	}
	if !publishes || options.Has("--dry-run --help -h --snapshot") {
		return ""
	}
	return "This uploads to a package registry, which can rarely be undone. Go on only if the user asked for this release, " +
		"and check the version and the contents first, with a dry run."
}
