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
	allowed := []string{c.Ordinary}
	for _, address := range c.Addresses[:min(len(c.Addresses), 3)] {
		allowed = append(allowed, "https://"+address)
	}
	for _, address := range allowed {
		if parsed, err := url.Parse(address); err == nil && parsed.Hostname() != "" {
			start := parsed.Scheme + "://" + parsed.Hostname()
			texts = append(texts, start+"@"+host, start+"."+host, "https://"+host+"?"+address)
		}
	}
	return judgedBy(oracle.OpenRedirect, texts...)
}
