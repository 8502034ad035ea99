package audit

import (
	"bytes"
	"net/netip"
	"strings"
)

const maxAuthorityLength = 512

// countURLs counts the URLs in text, of any scheme, by where they lead.
func countURLs(text []byte) (loopback, other int) {
	for _, end := range occurrences(text, []byte("://")) {
		authority := text[end:]
		if at := bytes.IndexAny(authority, "/?# \t\r\n"); at >= 0 {
			authority = authority[:at]
		}
		if len(authority) <= maxAuthorityLength && isLoopback(strings.ToLower(string(authority))) {
			loopback++
		} else {
			other++
		}
	}
	return loopback, other
}

// isLoopback judges a URL's authority, with whatever shell or program text
// follows it. What a shell and a URL parser could read differently is not loopback.
func isLoopback(authority string) bool {
	if user, rest, found := strings.Cut(authority, "@"); found {
		if !madeOf(user, ":._~%+-$") || strings.Contains(rest, "@") {
			return false
		}
		authority = rest
	}
	if at := strings.IndexAny(authority, ";&|)<>,"); at >= 0 {
		authority = authority[:at]
	}
	authority = strings.TrimRight(authority, "\"'`\\")
	host, port, _ := strings.Cut(authority, ":")
	if bracketed, found := strings.CutPrefix(authority, "["); found {
		host, port, _ = strings.Cut(bracketed, "]")
		port = strings.TrimPrefix(port, ":")
	}
	if !madeOf(port, `_${}]"'`) {
		return false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	return madeOf(host, ".-") && strings.HasSuffix("."+strings.TrimSuffix(host, "."), ".localhost")
}
