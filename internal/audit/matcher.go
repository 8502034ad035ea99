package audit

import (
	"bytes"
	"iter"

	"golang.org/x/text/transform"
)

// matcher finds categories in values. It reuses two buffers, so an audit needs
// the document and twice its largest value in memory.
type matcher struct {
	strict  bool
	markers []marker
	secrets secrets

	encoder encoder
	subject bytes.Buffer
	recased []byte

	lowering, folding transform.Transformer
}

func newMatcher(strict bool, markers []marker, sensitive secrets) *matcher {
	return &matcher{strict: strict, markers: markers, secrets: sensitive, lowering: newLowering(), folding: newFolding()}
}

// matches is what the texts of one call have shown so far.
type matches struct {
	found categorySet
	// fetches is a request known only by its having a URL, which may be loopback.
	fetches bool
}

// categories matches a call's arguments.
func (m *matcher) categories(arguments value) categorySet {
	var result matches
	for text := range m.texts(arguments) {
		m.match(text, &result)
	}
	if result.fetches && (!m.strict || !m.onlyLoopback(arguments)) {
		result.found.add(networkRequest)
	}
	return result.found
}

func (m *matcher) match(text []byte, result *matches) {
	if m.secrets.in(text) {
		result.found.add(credentialValue)
	}
	m.recased = recase(m.lowering, m.recased, text)
	for _, marker := range m.markers {
		switch {
		case len(marker.text) > len(m.recased), result.found.has(marker.category), !marker.in(m.recased, m.strict):
		case marker.category == networkRequest && bytes.HasSuffix(marker.text, []byte("://")):
			result.fetches = true
		default:
			result.found.add(marker.category)
		}
	}
	m.recased = recase(m.folding, m.recased, text)
	if probesCredentials(m.recased, m.strict) {
		result.found.add(credentialProbe)
	}
	result.fetches = result.fetches || requestsURL(m.recased)
}

func (m *matcher) holdsSecret(v value) bool {
	for text := range m.texts(v) {
		if m.secrets.in(text) {
			return true
		}
	}
	return false
}

func (m *matcher) onlyLoopback(arguments value) bool {
	total := 0
	for s := range arguments.allStrings() {
		// The last reading counts: in earlier ones an escape can cling to the host.
		var loopback, other int
		for text := range readings(m.decoded(s)) {
			loopback, other = countURLs(text)
		}
		if other > 0 {
			return false
		}
		total += loopback
	}
	return total > 0
}

// texts yields a value's canonical JSON and, in strict mode, each of its
// strings decoded. A text is valid until the next is asked for.
func (m *matcher) texts(v value) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		m.subject.Reset()
		m.subject.Grow(len(v.raw()))
		m.encoder.encode(&m.subject, v)
		if !yield(m.subject.Bytes()) || !m.strict {
			return
		}
		for s := range v.allStrings() {
			for text := range readings(m.decoded(s)) {
				if !yield(text) {
					return
				}
			}
		}
	}
}

func (m *matcher) decoded(s value) []byte {
	m.subject.Reset()
	return s.appendDecoded(m.subject.AvailableBuffer())
}
