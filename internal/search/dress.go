package search

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"proofgate/internal/request"
)

// marker is a harmless input that is sent once, so that wherever it turns up tells which request brought it.
type marker int

func (m marker) word() string   { return fmt.Sprintf("zq%05dx", int(m)) }
func (m marker) number() string { return fmt.Sprintf("73%05d", int(m)) }

var markerWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[zZ][qQ](\d{5,})[xX]`) })

func holdsMarker(text string) bool { return markerWord().MatchString(text) }

// sighting is a marker in a text, with what is around it there.
type sighting struct {
	marker
	before, after string
}

// sightings finds the markers in a text. A number is anyone's, so only the latest marker is looked for as one.
func sightings(text string, latest marker) (found []sighting) {
	for _, at := range markerWord().FindAllStringSubmatchIndex(text, 64) {
		number, _ := strconv.Atoi(text[at[2]:at[3]])
		found = append(found, sighting{marker(number), text[:at[0]], text[at[1]:]})
	}
	if before, after, has := strings.Cut(text, latest.number()); has {
		found = append(found, sighting{latest, before, after})
	}
	return found
}

// dress is what an input must look like to get through a field.
type dress struct {
	// form has inputSlot where the marker or the attack goes. It is "" for the input alone.
	form string
	// inJSON says that the slot is inside a JSON string, and base64 that the application decodes the whole.
	inJSON, base64 bool
	// numeric sends a number, which shows that an input arrives and carries no attack.
	numeric bool
}

func (d dress) wrap(text string) string {
	if d.form == "" {
		return text
	}
	if d.inJSON {
		quoted := request.CompactJSON(text)
		text = string(quoted[1 : len(quoted)-1])
	}
	return strings.ReplaceAll(d.form, inputSlot, text)
}

func (d dress) carrying(m marker) string {
	if d.numeric {
		return m.number()
	}
	return d.wrap(m.word())
}

func (d dress) slot() string {
	if d.base64 {
		return base64Slot
	}
	return inputSlot
}

// dresses lists what to try where the bare marker did not arrive. The ordinary value shows the most, and keys
// are names that JSON in the field may have.
func dresses(f field, ordinary string, keys []string) []dress {
	all := dressesLike(ordinary)
	if ending := path.Ext(ordinary); len(ending) > 1 && !strings.ContainsAny(ending, "/ ") {
		all = append(all, dress{form: inputSlot + ending})
	}
	if ordinary != "" && ordinary != ordinaryURL && len(ordinary) < 200 {
		all = append(all, dress{form: ordinary + inputSlot})
	}
	all = append(all, dress{base64: true}, dress{form: ordinaryURL + inputSlot}, dress{form: inputSlot + "@example.com"})
	if f.in == asBody || f.in == inFile || mentions(f.name, "xml") {
		all = append(all, dress{form: "<a>" + inputSlot + "</a>"})
	}
	members := map[string]any{"a": inputSlot}
	for _, key := range keys {
		members[key] = inputSlot
	}
	object := string(request.CompactJSON(members))
	all = append(all, dress{form: object, inJSON: true}, dress{form: object, inJSON: true, base64: true}, dress{numeric: true})
	return slices.Compact(all)
}

// dressesLike puts the input in each text of a value that is JSON, bare or in base64, such as an unsigned session.
func dressesLike(value string) (all []dress) {
	value, _ = url.PathUnescape(strings.Trim(value, `"`))
	var members map[string]any
	encoded := false
	if json.Unmarshal([]byte(value), &members) != nil {
		plain, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
		if encoded = true; json.Unmarshal(plain, &members) != nil {
			return nil
		}
	}
	for _, key := range sortedKeys(members) {
		if _, isText := members[key].(string); isText && len(all) < 6 {
			all = append(all, dress{form: textOf(nest(members, []string{key}, inputSlot)), inJSON: true, base64: encoded})
		}
	}
	return all
}
