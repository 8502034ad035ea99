package payload

import (
	"net/url"

	"proofgate/internal/oracle"
)

func redirectClass() Class {
	return Class{
		Name: Redirect, Title: "Open redirect", cwes: "601",
		words: []string{"open redirect"}, sinks: []string{"redirect"}, attacks: redirectAttacks,
	}
}

// redirectAttacks name a host that cannot exist, and nothing ever goes there.
func redirectAttacks(c Context) []Attack {
	const host = "{{NONCE}}.invalid/"
	texts := each(host, "https://§", "//§", `/\§`, "/§", `\\§`, "///§", "/\t/§", "@§", ".§", " //§", "https:§", "/.//§")
	if ordinary, err := url.Parse(c.Ordinary); err == nil && ordinary.Hostname() != "" {
		start := ordinary.Scheme + "://" + ordinary.Hostname()
		texts = append(texts, start+"@"+host, start+"."+host, "https://"+host+"?"+c.Ordinary)
	}
	return judgedBy(oracle.OpenRedirect, texts...)
}
