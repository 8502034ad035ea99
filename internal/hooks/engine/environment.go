package engine

import (
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

func dumpsEnvironment(command *shell.Command) bool {
	options := shell.ParseOptions(command.Args, "-u --unset")
	switch command.Name {
	case "env", "printenv":
		return !command.Wraps && len(options.Operands) == len(command.Assignments) && !options.Has("-i --help --version")
	case "set":
		return len(command.Args) == 0
	case "export", "declare", "typeset":
		return len(options.Operands)+len(command.Assignments) == 0 && !options.Has("-f -F")
	case "ps":
		first := options.Operand(0)
		return len(options.Flags) == 0 && strings.Contains(first, "e") && strings.Trim(first, "auxwef") == ""
	case "jq":
		return options.Has("-n") && shell.Among(options.Operand(0), "env $ENV")
	}
	return !command.Wraps && codeDumpsEnvironment(command.Code.Text)
}

// codeDumpsEnvironment looks for a line of an inline program that prints the environment whole, or loops over it.
func codeDumpsEnvironment(code string) bool {
	prints := slices.ContainsFunc([]string{"print", "console.", "puts", "dump", "stringify"}, func(call string) bool {
		return strings.Contains(code, call)
	})
	for line := range strings.Lines(code) {
		for _, name := range [...]string{"os.environ", "process.env", "%ENV", "ENV.to_h", "ENV.inspect", "p ENV", "getenv()"} {
			before, after, found := strings.Cut(line, name)
			if !found || !prints && before != "" {
				continue
			}
			whole := after == "" || strings.ContainsAny(after[:1], "):; \n") || strings.HasPrefix(after, ".items(") || strings.HasPrefix(after, ".values(")
			quoted := strings.Count(before, `"`)%2 == 1 || strings.Count(before, "'")%2 == 1
			tested := strings.HasSuffix(before, `" in `) || strings.HasSuffix(before, "' in ")
			kept := strings.HasSuffix(strings.TrimSuffix(strings.TrimSpace(before), "dict("), "=") || strings.HasSuffix(before, "= dict(")
			if whole && !quoted && !tested && !kept {
				return true
			}
		}
	}
	return false
}

func (c *call) printsSecret(command *shell.Command) bool {
	words := strings.Join(shell.Texts(shell.ParseOptions(command.Args, "").Operands), " ")
	prints := false
	switch command.Name {
	case "echo", "printf":
		prints = slices.ContainsFunc(command.Args, func(arg shell.Word) bool { return slices.ContainsFunc(arg.Variables, namesSecret) })
	case "printenv":
		prints = slices.ContainsFunc(shell.Texts(command.Args), namesSecret)
	case "declare", "typeset":
		prints = shell.ParseOptions(command.Args, "").Has("-p") && slices.ContainsFunc(shell.Texts(command.Args), namesSecret)
	case "gh":
		prints = words == "auth token" || words == "auth status" && shell.ParseOptions(command.Args, "").Has("-t --show-token")
	case "gcloud":
		prints = strings.HasSuffix(words, "print-access-token") || strings.HasSuffix(words, "print-identity-token")
	case "aws":
		prints = strings.HasPrefix(words, "configure export-credentials") || strings.HasPrefix(words, "configure get ") && namesSecret(words)
	case "git":
		prints = words == "credential fill"
	}
	prints = prints || !command.Wraps && codePrintsSecret(command.Code.Text)
	return prints && !command.Captured && !c.consumed(command)
}

func codePrintsSecret(code string) bool {
	for _, call := range [...]string{"print(os.environ[", "print(os.environ.get(", "print(os.getenv(", "console.log(process.env"} {
		_, rest, _ := strings.Cut(code, call)
		argument, after, _ := strings.Cut(rest, ")")
		if namesSecret(strings.Trim(argument, `."'[]`)) && !strings.HasPrefix(after, " ") {
			return true
		}
	}
	return false
}

// consumed reports whether a command's output is piped to a program that takes a secret without showing it.
func (c *call) consumed(source *shell.Command) bool {
	return slices.ContainsFunc(c.commands, func(command *shell.Command) bool {
		return slices.Contains(command.Stdin.From, source) && command.Is("docker podman gh helm npm oras crane skopeo vault wc sha256sum ssh-add gpg")
	})
}

func namesSecret(variable string) bool {
	words := strings.Split(strings.ToUpper(variable), "_")
	last := words[len(words)-1]
	if last == "KEY" {
		return slices.ContainsFunc(words, func(word string) bool { return shell.Among(word, "API ACCESS SECRET PRIVATE SIGNING") })
	}
	// Lower-case names are a script's own: a loop over tokens is not a leak.
	return shell.Among(last, "TOKEN SECRET PASSWORD PASSWD APIKEY PGPASSWORD PASSPHRASE") && (variable == strings.ToUpper(variable) || strings.Contains(variable, " "))
}
