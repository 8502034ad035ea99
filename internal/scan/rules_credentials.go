package scan

// The examples are put together from pieces, so that no scanner finds a key in this file.
const twentyCharacters = "q7Zp2Lm9" + "Xv4Rt8Kw" + "3Nb6"

var credentialRules = []rule{
	{
		id: "hardcoded_secret", severity: critical, description: "assigns a literal secret",
		traits: midWord, words: "apikey,api_key,api-key,api key,token,secret,password", needs: "\",',`",
		pattern: `(?:api[_ -]?key|token|secret(?:_?(?:access_?)?key)?|password)["']?\s*(?::\s*str(?:ing)?\s*=|:=|=>|[:=])\s*` + quote + `[\w+/=-]{20,}`,
		example: `api_key = "` + twentyCharacters + `"`, nearMiss: `api_key = "short"`,
	}, {
		id: "embedded_private_key", severity: critical, description: "holds a private key",
		words: "-----begin ", pattern: `-----begin\s+(?:\w+\s+){0,2}private\s+key(?:\s+block)?-----`,
		example: "-----BEGIN RSA " + "PRIVATE KEY-----", nearMiss: "-----BEGIN PUBLIC KEY-----",
	}, {
		id: "github_token_leaked", severity: critical, description: "holds a GitHub token",
		words: "ghp_,gho_,ghs_,ghu_,github_pat_", pattern: `gh[posu]_[a-z0-9]{36}|github_pat_\w{80}`,
		example: "ghp_" + twentyCharacters + "0123456789abcdef", nearMiss: "ghp_" + twentyCharacters,
	}, {
		id: "openai_key_leaked", severity: critical, description: "holds an OpenAI key, or another that starts with sk-",
		words: "sk-", pattern: `sk-[\w-]{20}`, only: isSecretKey,
		example: "sk-" + twentyCharacters, nearMiss: "task-" + twentyCharacters,
	}, {
		id: "anthropic_key_leaked", severity: critical, description: "holds an Anthropic key",
		words: "sk-ant-", pattern: `sk-ant-[\w-]{90}`,
		example:  "sk-ant-" + twentyCharacters + twentyCharacters + twentyCharacters + twentyCharacters + twentyCharacters,
		nearMiss: "sk-ant-" + twentyCharacters,
	}, {
		id: "aws_access_key_leaked", severity: critical, description: "holds an AWS access key",
		words: "akia", pattern: `akia[a-z0-9]{16}`, only: isWholeKey,
		example: "AKIA" + "Q7ZP2LM9XV4RT8KW", nearMiss: "AKIA" + "Q7ZP2LM9",
	}, {
		id: "gitlab_token_leaked", severity: critical, description: "holds a GitLab token",
		words: "glpat-", pattern: `glpat-[\w-]{20}`,
		example: "glpat-" + twentyCharacters, nearMiss: "glpat-short",
	},
}

// isSecretKey turns down a name made of words, such as sk-ecdsa-sha2-nistp256, and leaves Anthropic's keys to their own rule.
func isSecretKey(m match) bool {
	const (
		token     expression = `^[\w-]*`
		knownForm expression = `(?i)^sk-(?:proj|svcacct|admin)-[\w-]{20}|[a-z0-9]{20}`
	)
	key := token.compiled().FindString(m.from())
	return !m.startsWith("sk-ant-") && (knownForm.in(key) || looksGenerated(key))
}

// isWholeKey turns down the same letters inside a run of base64.
func isWholeKey(m match) bool {
	const goesOn expression = `^[A-Za-z0-9+/]{8}`
	return !goesOn.in(m.after())
}
