package search

import (
	"cmp"
	"encoding/base64"
	"strings"

	"proofgate/internal/repro"
	"proofgate/internal/request"
)

// draft writes a hit as a reproducer. An account that the search made is made again by its first requests.
func (h hit) draft(target Target, account *request.Login) *repro.Draft {
	d := repro.DraftOf(target.Finding, target.Place)
	d.Requests, d.Oracle = requests(h.calls()...), h.attack.Oracle
	d.Attacks, d.Benign = []repro.DraftInput{repro.DraftInput(h.attack.Text)}, &repro.DraftBenign{Input: repro.DraftInput(repro.Escape(h.benign))}
	if h.attack.Structured {
		d.Benign.Input = "{}"
	} else if h.callsListener {
		d.Benign.Input = listenerURL
	}
	if h.who == user && account.Requests == nil {
		d.Login = true
	} else if h.who == user {
		d.Login = account
	}
	return &d
}

// curl shows the hit's own requests, with values that a person can try on their own copy of the application.
func (h hit) curl(address string) string {
	examples := map[string]string{
		"CANARY": "/tmp/proofgate-canary", "CANARY_VAR": "canary", "SECRET_FILE": "/etc/hostname", "NONCE": "proofgate",
		"CALLBACK_URL": "http://127.0.0.1:9000/proofgate", "CALLBACK_PORT": "9000", "CONDITION": "1=1",
	}
	input := repro.Fill(h.attack.Text, func(p repro.Placeholder) string {
		examples["EXPRESSION"], _ = repro.Expression(p.Arg, func(n int) int { return n / 3 })
		return cmp.Or(examples[p.Name], p.String())
	})
	fill := func(text string, encode func(string) string) string {
		return repro.Fill(text, func(p repro.Placeholder) string {
			if p.Base64 {
				return encode(base64.StdEncoding.EncodeToString([]byte(input)))
			}
			return encode(input)
		})
	}
	var commands []string
	for _, c := range h.calls() {
		commands = append(commands, c.request().Curl(address, fill))
	}
	return strings.Join(commands, "; ")
}
