package engine

import (
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

func sudo(command *shell.Command) string {
	if !command.Is("sudo sudoedit doas su pkexec run0 runuser") {
		return ""
	}
	return command.Name + " runs with another user's rights. Do this as the current user, inside the project or your home directory, " +
		"or ask the user to run it."
}

func downloadPipe(command *shell.Command) string {
	// A download that only fills in a value, as in sh -c "echo $(curl ...)", is not the program.
	isProgram := slices.ContainsFunc(strings.FieldsFunc(command.Code.Text, func(r rune) bool { return r == '\n' || r == ';' }),
		func(line string) bool { return strings.TrimSpace(line) == shell.Unknown })
	if !isProgram || !command.Code.ComesFrom((*shell.Command).Transfers) {
		return ""
	}
	return "This runs code straight from the network, unread. Download it to a file and read it first, or use the project's package manager."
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
