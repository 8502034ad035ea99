package scan

import "strings"

const (
	secretWords = "key,token,secret,password,credential"
	secretName  = `(?:key|token|secret|password|credential)`
)

// assignedValue is the quoted text that a hardcoded_secret match ends with.
func assignedValue(m match) string {
	text := strings.TrimRight(m.text(), "\"'`")
	return text[strings.LastIndexAny(text, "\"'`")+1:]
}

// isPhrase recognises words joined into a name, as no generated key is.
func isPhrase(value string) bool {
	const (
		joined expression = `^[-_/]*(?:(?:[A-Z]?[a-z]{1,15}|[a-z]\d\d?[a-z]|[A-Z]{1,15}|(?:[A-Z][a-z]{2,15})+|[a-z]{2,15}(?:[A-Z][a-z]{2,15})+)\d{0,3}(?:[-_/=]+|$)){2,}$`
		camel  expression = `^[a-z]{0,15}(?:[A-Z]{1,4}[a-z]{2,15}|Of|To|In|On|Is|By|Or|Id){3,}$`
	)
	const unspeakable expression = `(?i)(?:^|[^a-z])[b-df-hj-np-tv-xz]{4,}(?:[^a-z]|$)`
	const abbreviation expression = `(?i)https?|csrf|xsrf|html|smtp|grpc|mqtt|jwks`
	return (strings.ContainsAny(value, "-_/") && joined.in(value) || camel.in(value)) && !unspeakable.in(abbreviation.compiled().ReplaceAllString(value, ""))
}

// isPlainWords reports whether a "secret" is a name or a placeholder. A password may really be words.
func isPlainWords(m match) bool {
	const namesItself expression = `(?i:` + secretName + `|error|reset|required)|^[A-Z_]+$|^/`
	value := assignedValue(m)
	return strings.Trim(value, "xX0-_") == "" ||
		isPhrase(value) && (!m.startsWith("password") || saysFake.in(value) || namesItself.in(value))
}

const saysFake expression = `(?i)example|fake|dummy|test|sample|placeholder|changeme|invalid|forged|your|xxxx`

// looksFake recognises a key that was typed and not generated.
func looksFake(text string) bool {
	const run = 8
	same, rising := 1, 1
	for i := 1; i < len(text) && same < run && rising < run; i++ {
		same, rising = same+1, rising+1
		if text[i] != text[i-1] || text[i] == '-' {
			same = 1
		}
		if text[i] != text[i-1]+1 {
			rising = 1
		}
	}
	return same == run || rising == run || saysFake.in(text)
}

// looksGenerated recognises text that goes between digits, lower case and upper case more often than a name does.
func looksGenerated(text string) bool {
	const change expression = `\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]{2}|[A-Z][a-z][A-Z]`
	const enough = 4
	return len(change.compiled().FindAllStringIndex(text, enough)) == enough
}

const keyMaterial expression = `[A-Za-z0-9+/]{40}`

// afterHeader is where a PEM header's key would begin.
func afterHeader(m match) string {
	next := m.after() + "\n" + clip(m.line.below)
	return next[:min(len(next), 200)]
}

// isKeyMarker reports whether a PEM header is quoted with no key after it, as in a manual.
func isKeyMarker(m match) bool {
	alone := strings.TrimSpace(m.line.text) == m.text()
	return !alone && !keyMaterial.in(afterHeader(m))
}
