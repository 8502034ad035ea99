package generate

import (
	"slices"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/setup/source"
)

// ordinaryHost is under a top-level domain that is reserved, and never resolves.
const ordinaryHost = "ordinary.example"

func (p *plan) planRequest() {
	p.Oracle, p.Script.Host = oracle.OutboundCallback, ordinaryHost
	url := p.built(pattern(`^https?://`).MatchString)
	before, _, _ := strings.Cut(url, source.Input)
	scheme, end := "http://", ""
	p.Benign = scheme + ordinaryHost + "/"
	switch {
	case strings.HasSuffix(before, "://"):
		scheme, end, p.Benign = "", "?", ordinaryHost
	case url != "":
		scheme, end, p.Benign = "@", "?", "/"+ordinaryHost
	case nameHas(p.attacked().Name, "host hostname domain"):
		p.gap("the input seems to be a host, not a URL: have the request reach the callback's port, with the nonce in it")
	}
	switch own := p.ownPath(); {
	case strings.HasPrefix(own, "/"):
		p.gap("the function asks for a path of its own, so the nonce would not reach the callback: plant a secret behind a service, and judge by unauthorized_http_access")
	case own != "":
		// A relative path replaces only what follows the last slash.
		end = "/"
	}
	if p.speaksOnlyHTTPS() {
		p.gap("the function seems to speak only HTTPS, and the callback listens for plain HTTP")
	}
	p.Attacks = loopbackURLs(scheme, end)
	named := pattern(`(?m)^(?:http://)?([a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,})$`).FindStringSubmatch(strings.Join(p.source.Strings(), "\n"))
	if named != nil && url == "" {
		p.Attacks = append(p.Attacks, "{{CALLBACK_URL}}?"+named[1], "http://"+named[1]+"@127.0.0.1:{{CALLBACK_PORT}}/{{NONCE}}")
	}
}

// loopbackURLs are the attempt's own loopback, each spelt so as to pass another list of forbidden hosts.
func loopbackURLs(scheme, end string) (urls []string) {
	for _, host := range []string{"127.0.0.1", "localhost", "LOCALHOST", "0.0.0.0", "2130706433", "[::ffff:127.0.0.1]"} {
		urls = append(urls, scheme+host+":{{CALLBACK_PORT}}/{{NONCE}}"+end)
	}
	return urls
}

// ownPath is the path that the function puts in place of the input's, or "".
func (p *plan) ownPath() string {
	for _, c := range p.trace.Calls {
		switch {
		case len(c.Args) < 2:
		case c.Named("urljoin") && c.Args[0] == source.Input, c.Named("request") && p.uses("HTTPConnection") && !strings.Contains(c.Args[1], source.Input):
			return c.Args[1]
		case c.Named("URL") && c.Args[1] == source.Input:
			return c.Args[0]
		}
	}
	return ""
}

// speaksOnlyHTTPS goes by the schemes that the function spells out, and by the client that it calls.
func (p *plan) speaksOnlyHTTPS() bool {
	spells := func(scheme string) bool { return slices.ContainsFunc(p.fn.Strings(), pattern(scheme).MatchString) }
	switch {
	case p.uses("HTTPSConnection"):
		return !p.uses("HTTPConnection")
	case p.source.Language == source.JavaScript && p.uses("https"):
		return !p.uses("http")
	}
	return spells(`^https`) && !spells(`^http($|:)`)
}
