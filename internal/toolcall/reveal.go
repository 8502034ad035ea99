package toolcall

import (
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

// reveals is what a command would print of the secrets that it has by itself.
func (f flow) reveals(c *shell.Command) Leak {
	options := shell.ParseOptions(c.Args, "-u --unset")
	operands := shell.Texts(options.Operands)
	words := strings.Join(operands, " ")
	named := slices.ContainsFunc(operands, f.isSecret)
	switch c.Name {
	case "env", "printenv":
		return Leak{Environment: len(operands) == len(c.Assignments) && !options.Has("-i --help --version"), Value: named}
	case "set":
		return Leak{Environment: len(c.Args) == 0}
	case "export", "declare", "typeset":
		return Leak{Environment: len(operands)+len(c.Assignments) == 0 && !options.Has("-f -F"), Value: named && options.Has("-p")}
	case "ps":
		return Leak{Environment: len(options.Flags) == 0 && strings.Contains(words, "e") && strings.Trim(words, "auxwef") == ""}
	case "gh":
		return Leak{Value: words == "auth token" || words == "auth status" && options.Has("-t --show-token")}
	case "gcloud":
		return Leak{Value: strings.HasSuffix(words, "print-access-token") || strings.HasSuffix(words, "print-identity-token")}
	case "aws":
		return Leak{Value: strings.HasPrefix(words, "configure export-credentials") ||
			strings.HasPrefix(words, "configure get ") && NamesSecret(options.Operand(2))}
	case "git":
		return Leak{Value: words == "credential fill"}
	case "jq":
		_, name, picks := strings.Cut(words, ".")
		whole := options.Has("-n") && (strings.HasPrefix(words, "env") || strings.HasPrefix(words, "$ENV"))
		return Leak{Environment: whole && !picks, Value: whole && f.isSecret(name)}
	case "awk", "gawk", "mawk":
		return f.codePrints(words)
	}
	if c.Interprets() {
		return f.codePrints(c.Code.Text)
	}
	return Leak{}
}

func (s Secrets) isSecret(variable string) bool {
	return NamesSecret(variable) || slices.ContainsFunc(s.Variables, func(known string) bool { return strings.HasPrefix(known, variable+"=") })
}

// NamesSecret reports whether a variable is named like one that holds a secret.
// One word in lower case is a script's own: a loop over tokens is no leak.
func NamesSecret(variable string) bool {
	if variable != strings.ToUpper(variable) && !strings.Contains(variable, "_") {
		return false
	}
	words := strings.Split(strings.TrimRight(strings.ToUpper(variable), "0123456789_"), "_")
	says := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return shell.Among(word, list) })
	}
	last := words[len(words)-1]
	switch {
	case last == "DSN", says("WEBHOOK") && last == "URL": // the address is the secret
		return true
	case shell.Among(last, "FILE PATH DIR URL URI NAME ID ARN TYPE LENGTH LIMIT COUNT TTL EXPIRY STORE HELPER"), says("MAX PUBLIC PUB"):
		return false
	case last == "KEY":
		return !says("CACHE SORT PRIMARY FOREIGN PARTITION OBJECT ROUTING IDEMPOTENCY PROJECT ISSUE")
	case shell.Among(last, "PASS PAT PWD AUTH CREDENTIAL CREDENTIALS CREDS"):
		return len(words) > 1 && !says("APPLICATION") // GOOGLE_APPLICATION_CREDENTIALS names a file
	}
	return says("TOKEN SECRET PASSWORD PASSWD PASSPHRASE APIKEY") || says("KEY") && says("API PRIVATE") ||
		strings.HasSuffix(last, "TOKEN") || strings.HasSuffix(last, "PASSWORD")
}
