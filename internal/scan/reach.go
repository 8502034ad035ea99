package scan

import (
	"net/netip"
	"strings"
)

// reach is how far a request goes. The greater of two is the reach of both.
type reach int

const (
	nowhere reach = iota
	local
	unknown
	outside
)

// reachOf judges a URL, or a host with or without port and path.
func reachOf(address string) reach {
	const domain expression = `^(?:[^.]+\.)+[a-z][a-z0-9-]+\.?$`
	if strings.HasPrefix(address, "{{CALLBACK_URL") && !strings.Contains(address, "@") {
		return local
	}
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?") {
		address = rest
	}
	host := strings.ToLower(address[:strings.IndexAny(address+"/", "/?#")])
	host = host[strings.LastIndexByte(host, '@')+1:]
	if inside, _, ok := strings.Cut(strings.TrimPrefix(host, "["), "]"); ok {
		host = inside
	} else {
		host, _, _ = strings.Cut(host, ":")
	}
	ip, err := netip.ParseAddr(host)
	switch {
	case host == "localhost", err == nil && (ip.IsLoopback() || ip.IsUnspecified()):
		return local
	case err == nil, domain.in(host):
		return outside
	}
	return unknown
}

const (
	urlText     = "[a-z]+://[^\\s\"'`<>),;|]+|\\{\\{CALLBACK_URL[^\\s\"']*"
	anyURL      = expression(`(?i)` + urlText)
	anyAddress  = expression(`(?i)` + urlText + `|\b\d{1,3}(?:\.\d{1,3}){3}\b|\blocalhost\b[\w.-]*|/dev/(?:tcp|udp)/[^/\s]+|\(\(\\?["'][\w.-]+`)
	firstIsURL  = expression("(?i)^[^(]*\\(\\s*(?:url\\s*=\\s*)?f?[\"'`](" + urlText + ")")
	optionValue = expression(`^(?:-[a-zA-Z]*[HdoXuAFTmwbce]|-\w*O|\d?>>?|--(?:header|data[\w-]*|json|form|user[\w-]*|password|output[\w-]*|request|cookie|max-time|retry|write-out|post-\w+|method|upload-file|oauth2-bearer))$`)
)

func reachOfAll(addresses []string) reach {
	farthest := nowhere
	for _, address := range addresses {
		address = strings.TrimPrefix(strings.TrimPrefix(address, "/dev/tcp/"), "/dev/udp/")
		farthest = max(farthest, reachOf(strings.TrimLeft(address, `(\"'`)))
	}
	return farthest
}

// namedHosts is the reach of every address on a line.
func namedHosts(text string) reach {
	farthest := reachOfAll(anyAddress.compiled().FindAllString(clip(text), -1))
	if len(text) > lookAhead {
		return max(farthest, unknown)
	}
	return farthest
}

// namesDomain finds a host without a scheme among the arguments of a network program.
func namesDomain(m match) bool {
	const argument expression = `(?i)\b(?:dig|nslookup|host|curl|wget|nc)\s(?:.*\s)?["']?[^\s/@-][^\s/]*\.[a-z]{2,}(?:[\s/:"']|$)`
	return argument.in(m.from())
}

// destination is the reach of the request that the match starts: a curl or wget command, or a call.
func destination(m match) reach {
	const downloader expression = `(?i)\b(?:curl|wget|irm|iwr)(?:\.exe)?\s`
	text := m.from()
	farthest := nowhere
	if at := downloader.compiled().FindStringIndex(m.text()); at != nil {
		farthest = commandDestination(arguments(text[at[0]:]))
	} else if first := firstIsURL.compiled().FindStringSubmatch(text); first != nil {
		// Another address in the call may be a proxy, or only a header.
		farthest = max(reachOf(first[1]), min(reachOfAll(anyURL.compiled().FindAllString(text, -1)), unknown))
	}
	if farthest == nowhere || len(text) == lookAhead {
		return max(farthest, unknown)
	}
	return farthest
}

func commandDestination(words []string) reach {
	farthest := nowhere
	for i, word := range words {
		isValue := i > 0 && optionValue.in(words[i-1]) && (!strings.HasPrefix(word, "http") || strings.HasPrefix(words[i-1], "--"))
		switch name, value, _ := strings.Cut(word, "="); {
		case name == "--resolve", name == "--connect-to", name == "--config", name == "-K", strings.HasPrefix(name, "-x") && name != "-x":
			farthest = max(farthest, unknown)
		case name == "--url", name == "--proxy":
			if value != "" {
				farthest = max(farthest, reachOf(value))
			}
		case !isValue && !strings.HasPrefix(word, "-") && !strings.Contains(word, ">"):
			farthest = max(farthest, reachOf(word))
		}
	}
	return farthest
}

func leavesMachine(m match) bool { return destination(m) != local }
