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
		letters, _, _ := strings.Cut(strings.Join(shell.Texts(c.Args), " "), " ")
		return Leak{Environment: strings.Contains(letters, "e") && strings.Trim(letters, "auxwef") == ""}
	case "gcloud":
		return Leak{Value: strings.HasSuffix(words, "print-access-token") || strings.HasSuffix(words, "print-identity-token")}
	case "aws":
		if strings.HasPrefix(words, "configure get ") {
			return Leak{Value: NamesSecret(options.Operand(2))}
		}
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
	return Leak{Value: slices.ContainsFunc(tokenPrinters, func(printer tokenPrinter) bool {
		return c.Name == printer.name && strings.HasPrefix(words, printer.verbs) && (printer.flags == "" || options.Has(printer.flags))
	})}
}

// tokenPrinter is a command whose first operands ask for a secret, with one of the flags if there are any.
type tokenPrinter struct{ name, verbs, flags string }

var tokenPrinters = []tokenPrinter{
	{"gh", "auth token", ""}, {"gh", "auth status", "-t --show-token"}, {"git", "credential fill", ""},
	{"aws", "configure export-credentials", ""}, {"az", "account get-access-token", ""},
	{"kubectl", "config view", "--raw"}, {"security", "find-", "-w -g"},
}

// isSecret is also true of a variable whose name only a run could tell, as in a loop over all of them.
func (s Secrets) isSecret(variable string) bool {
	return variable == shell.Unknown || NamesSecret(variable) ||
		slices.ContainsFunc(s.Variables, func(known string) bool { return strings.HasPrefix(known, variable+"=") })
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
	const describes = "FILE PATH DIR URL URI ENDPOINT REGION VAULT NAME ID ARN TYPE MODE ALIAS PREFIX VERSION " +
		"LENGTH LEN SIZE LIMIT BUDGET COUNT TTL TIMEOUT EXPIRY ENABLED STORE HELPER"
	switch {
	case shell.Among(last, "DSN JWT"), says("WEBHOOK") && last == "URL", says("CONNECTION") && last == "STRING":
		return true
	case shell.Among(last, describes), says("MAX MIN USE EXPIRES PUBLIC PUB"):
		return false
	case shell.Among(last, "PASS PAT PW PWD SK AUTH COOKIE CREDENTIAL CREDENTIALS CREDS"):
		return len(words) > 1 && !says("APPLICATION") // GOOGLE_APPLICATION_CREDENTIALS names a file
	}
	indexes := says("CACHE SORT PRIMARY FOREIGN PARTITION OBJECT ROUTING IDEMPOTENCY PROJECT ISSUE")
	return (last == "KEY" || slices.Contains(words[1:], "KEY")) && (!indexes || says("API PRIVATE")) ||
		says("TOKEN SECRET PASSWORD PASSWD PASSPHRASE APIKEY") ||
		slices.ContainsFunc([]string{"TOKEN", "PASSWORD", "SECRET", "APIKEY", "SECRETKEY", "ACCESSKEY", "PRIVATEKEY"},
			func(ending string) bool { return strings.HasSuffix(last, ending) })
}
