package search

import (
	"bytes"
	"slices"
	"strings"

	"proofgate/internal/payload"
	"proofgate/internal/request"
	"proofgate/internal/witness"
)

// isEscaped reports whether a page has an attack's tag only with entities. That saves showing it to a browser.
func isEscaped(page []byte, attack payload.Attack, nonce string) bool {
	start, _, _ := strings.Cut(attack.Text, "{{NONCE}}")
	tag := strings.LastIndex(start, "<")
	return tag >= 0 && bytes.Contains(page, []byte(nonce)) && bytes.Count(page, []byte(nonce)) ==
		bytes.Count(page, []byte("&lt;"+strings.ReplaceAll(start[tag+1:], ">", "&gt;")+nonce))
}

// isOthersMarkup reports whether the nth place made nothing but the bare input, which the pages hold only inside what
// other places made. Its own copy may then have been escaped, as Go's templates do in an attribute.
func isOthersMarkup(visits []witness.Visit, n int, input string, replies []*request.Reply) bool {
	isMarkup := func(made string) bool { return made != input && strings.Contains(made, input) }
	if !slices.Contains(visits[n].Made, input) || slices.ContainsFunc(visits[n].Made, isMarkup) {
		return false
	}
	var pages string
	for _, reply := range replies {
		pages += string(reply.Body)
	}
	rest := pages
	for _, visit := range visits {
		for _, made := range visit.Made {
			if isMarkup(made) {
				rest = strings.ReplaceAll(rest, made, "")
			}
		}
	}
	return rest != pages && !strings.Contains(rest, input)
}
