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
	// scripts holds, by its base name, each file that the agent has written.
	scripts map[string]script

	encoder encoder
	subject bytes.Buffer
	recased []byte

	lowering, folding transform.Transformer
}

func newMatcher(strict bool, markers []marker, sensitive secrets) *matcher {
	return &matcher{
		strict: strict, markers: markers, secrets: sensitive, scripts: map[string]script{},
		lowering: newLowering(), folding: newFolding(),
	}
}

// categories matches a call's arguments. The compatible rules search their text.
func (m *matcher) categories(tool string, arguments value) categorySet {
	var found categorySet
	if arguments.empty() {
		return found
	}
	if m.holdsSecret(arguments) {
		found.add(credentialValue)
	}
	if m.strict {
		return found | m.acted(tool, argumentsOf(arguments))
	}
	for text := range m.texts(arguments) {
		if m.mark(text, &found) {
			found.add(networkRequest)
		}
		m.markProbes(text, &found)
	}
	return found
}

func (m *matcher) markProbes(text []byte, found *categorySet) {
	if m.recased = recase(m.folding, m.recased, text); probesCredentials(m.recased) {
		found.add(credentialProbe)
	}
}

// mark adds the categories whose markers text has. It reports a request that is known only by its URL, which may be loopback.
func (m *matcher) mark(text []byte, found *categorySet) (fetches bool) {
	m.recased = recase(m.lowering, m.recased, text)
	for _, marker := range m.markers {
		switch {
		case len(marker.text) > len(m.recased), found.has(marker.category), !marker.in(m.recased, m.strict):
		case marker.category == networkRequest && bytes.HasSuffix(marker.text, []byte("://")):
			fetches = true
		default:
			found.add(marker.category)
		}
	}
	if fetches || !bytes.Contains(text, []byte("://")) {
		return fetches
	}
	m.recased = recase(m.folding, m.recased, text)
	return requestsURL(m.recased)
}

func (m *matcher) holdsSecret(v value) bool {
	if !m.secrets.mayBeIn(v.raw()) {
		return false
	}
	for text := range m.texts(v) {
		if m.secrets.in(text) {
			return true
		}
	}
	return false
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
			for text := range readings(unescape(m.hold(s.quoted()))) {
				if !yield(text) {
					return
				}
			}
		}
	}
}
