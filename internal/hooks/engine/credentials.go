package engine

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/toolcall"
	"proofgate/internal/toolcall/shell"
)

// credentialFiles are known by the end of their paths, in anyone's home.
var credentialFiles = []string{
	".aws/credentials", ".aws/sso/cache", ".aws/cli/cache", ".azure/accessTokens.json", ".azure/msal_token_cache.json",
	".config/gcloud/credentials.db", ".config/gcloud/access_tokens.db", ".config/gcloud/legacy_credentials",
	".config/gcloud/application_default_credentials.json", ".config/gh/hosts.yml", ".config/hub", ".config/git/credentials",
	".config/containers/auth.json", ".config/rclone/rclone.conf", ".config/sops/age", ".docker/config.json", ".kube/config", ".gnupg",
	".password-store", ".local/share/keyrings", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
	".terraform.d/credentials.tfrc.json", ".claude/.credentials.json", ".codex/auth.json", ".hermes/auth.json",
	".cache/huggingface/token", ".netrc", "_netrc", ".git-credentials", ".pgpass", ".my.cnf", ".pypirc", ".vault-token", ".s3cfg",
}

// credentialDirs hold little else, so reading all of one is reading credentials.
const credentialDirs = ".ssh .aws .azure .gnupg .kube gcloud"

func protectCredentials(c *call) string {
	variables := slices.Clip(c.engine.secretVariables)
	for _, command := range c.tool.Commands {
		for _, file := range command.Files { // What it loads may be in the environment from then on.
			if file.Kind == shell.Read && (command.Is("source .") || strings.Contains(path.Base(file.Path), ".env")) {
				variables = append(variables, secretsAmong(strings.Fields(readStart(file.Path)))...)
			}
		}
	}
	leak := c.tool.Leak(toolcall.Secrets{InFile: c.holdsCredentials, Variables: variables})
	switch {
	case leak.File != "":
		return shown(strings.TrimPrefix(leak.File, c.root()+"/")) + " holds credentials, which must stay out of this conversation. " +
			"Let the program that needs them load them, read an example file for the names, or ask the user."
	case leak.Environment:
		return "This would print or copy the environment, with any credentials in it. Pick what you need, as in `env | grep ^PYTHON`."
	case leak.Value:
		return "This would print a credential into the conversation. Pass it straight to the program that needs it, " +
			"or check that it is set with `test -n \"$NAME\"`."
	}
	return ""
}

func (c *call) holdsCredentials(access shell.Access) bool {
	// A program that is handed a project's .env or key most often uses it, and does not print it.
	return slices.ContainsFunc(slices.Compact([]string{access.Path, c.realPaths[access.Path]}), func(name string) bool {
		access.Path = name
		return name != "" && (c.isUserCredential(access) || access.Kind == shell.Read && isProjectCredential(access))
	})
}

// secretsAmong keeps each NAME=value whose name or value looks like a secret's.
func secretsAmong(variables []string) []string {
	return slices.DeleteFunc(variables, func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		_, address, _ := strings.Cut(value, "://")
		user, _, hasUser := strings.Cut(address, "@")
		hasPassword := hasUser && strings.Contains(user, ":") && !strings.Contains(user, "/")
		return value == "" || !toolcall.NamesSecret(name) && !hasPassword && !holdsSecret(value)
	})
}

func (c *call) isUserCredential(access shell.Access) bool {
	name, whole := access.Path, emptied(access)
	dir, base := path.Split(name)
	if (access.Tree || whole != name) && shell.Among(path.Base(whole), credentialDirs) && !within(whole, c.root()) {
		return true
	}
	if strings.Contains(dir, "/.ssh/") {
		public := strings.HasSuffix(base, ".pub") || strings.HasPrefix(base, "known_hosts") || shell.Among(base, "config authorized_keys allowed_signers")
		return !public && !strings.Contains(dir, "/config.d/")
	}
	if shell.Among(name, "/etc/shadow /etc/gshadow /etc/master.passwd") || within(name, "/var/run/secrets") || within(name, "/run/secrets") ||
		strings.HasPrefix(name, "/etc/ssh/") && strings.HasSuffix(name, "_key") {
		return true
	}
	if base == ".npmrc" && shell.Among(path.Dir(path.Clean(dir)), "/home /Users") && !within(name, c.root()) {
		return true
	}
	home := c.home()
	access.Tree = false
	return reaches(access, home+"/.npmrc") || slices.ContainsFunc(credentialFiles, func(file string) bool {
		return strings.Contains(name+"/", "/"+file+"/") || access.Glob && !strings.Contains(name, "**") && reaches(access, home+"/"+file)
	})
}

func isProjectCredential(access shell.Access) bool {
	dir, name := path.Split(strings.ToLower(access.Path))
	if access.Glob && !strings.HasPrefix(name, "*") && (matchesName(name, ".env", true) || matchesName(name, "id_rsa", true)) {
		return true
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	says := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return shell.Among(word, list) })
	}
	if says("example examples sample template tmpl tpl dist defaults schema pub public") {
		return false
	}
	if name == ".env" || strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.") && !says("js ts mjs cjs md py") {
		return true
	}
	if strings.Contains(dir, "/testdata/") || strings.Contains(dir, "/fixtures/") {
		return false
	}
	switch path.Ext(name) {
	case ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk":
		return true
	case ".pem":
		return says("key private privkey") || !says("cert certs certificate crt ca cacert chain fullchain bundle csr") && !strings.HasPrefix(dir, "/etc/ssl/certs/")
	case ".json":
		return name == "credentials.json" || strings.HasPrefix(name, "client_secret") || says("service") && says("account") || strings.HasPrefix(name, "gha-creds-")
	}
	// A whole tree named credentials is a source package.
	return shell.Among(name, "id_rsa id_dsa id_ecdsa id_ed25519") || name == "credentials" && !access.Tree
}
