package request

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"proofgate/internal/decode"
)

// MaxBodyBytes is how much of a reply's body is kept.
const MaxBodyBytes = 4 << 20

// Reply is the answer to a request, after the redirects within the application.
type Reply struct {
	// Sent is the request, filled.
	Sent Request
	// Path is what was asked for, with its query.
	Path   string
	Status int
	Header http.Header
	Body   []byte
	// Cut says that the body was longer than MaxBodyBytes, or did not end in time.
	Cut bool
	// Page is what an HTML body offers.
	Page Page
	// Earlier holds the redirects that led here, in order.
	Earlier []*Reply
}

// Hops lists the redirects and then the reply itself.
func (r *Reply) Hops() []*Reply { return append(slices.Clone(r.Earlier), r) }

// First is the answer to the request itself.
func (r *Reply) First() *Reply { return r.Hops()[0] }

// Text is every hop as a run's output, without the headers that differ from run to run.
func (r *Reply) Text() string {
	var out strings.Builder
	for _, hop := range r.Hops() {
		fmt.Fprintf(&out, "HTTP %d\n", hop.Status)
		for _, name := range sortedKeys(hop.Header) {
			if !isRoutine(name) {
				fmt.Fprintf(&out, "%s: %s\n", name, strings.Join(hop.Header[name], ", "))
			}
		}
		fmt.Fprintf(&out, "\n%s\n", hop.Body)
	}
	return out.String()
}

func isRoutine(header string) bool {
	return slices.Contains([]string{
		"Accept-Ranges", "Cache-Control", "Connection", "Content-Length", "Date", "Etag", "Expires", "Keep-Alive",
		"Last-Modified", "Server", "Set-Cookie", "Vary",
	}, header)
}

// Summary is the status and the start of the body, for a message.
func (r *Reply) Summary() string {
	summary, text := fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)), r.Page.Text
	if text == "" {
		text = strings.Join(strings.Fields(string(r.Body[:min(len(r.Body), 1000)])), " ")
	}
	if text != "" {
		summary += ", " + decode.Quote(text)
	}
	return summary
}

// Location is where the reply redirects to, or "".
func (r *Reply) Location() string {
	if r.Status/100 != 3 {
		return ""
	}
	return r.Header.Get("Location")
}
