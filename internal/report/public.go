package report

import (
	"reflect"
	"strings"
	"time"
	"unicode"

	"proofgate/internal/evidence"
)

// Branch says which of a run's revisions is the default branch.
type Branch int

// The answers.
const (
	Neither Branch = iota
	TheHead
	TheBase
)

// Public gives the report as strangers may read it: the findings that are no secret, and of everything
// only the publicFields. uncommitted is the text of the job's own files, of which no sentence may quote a word.
func Public(full *evidence.Report, defaultBranch Branch, uncommitted string) *evidence.Report {
	filter := publicFilter{uncommitted: uncommitted, hidden: map[string]bool{}}
	if uncommitted != "" {
		filter.printed = everythingPrinted(full)
	}
	return filter.copy(reflect.ValueOf(withhold(full, defaultBranch)), false).Interface().(*evidence.Report)
}

type publicFilter struct {
	uncommitted, printed string
	// hidden remembers the answer for each word.
	hidden map[string]bool
}

func (f publicFilter) copy(from reflect.Value, prose bool) reflect.Value {
	kind, to := from.Kind(), reflect.New(from.Type()).Elem()
	switch {
	case from.IsZero(), kind == reflect.Interface:
	case kind == reflect.String && prose:
		to.SetString(f.redact(from.String()))
	case kind == reflect.Pointer:
		to.Set(f.copy(from.Elem(), prose).Addr())
	case kind == reflect.Slice && from.Type().Elem().Kind() != reflect.Uint8:
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			to.Index(i).Set(f.copy(from.Index(i), prose))
		}
	case kind == reflect.Map:
		to.Set(reflect.MakeMap(from.Type()))
		for key, value := range from.Seq2() {
			to.SetMapIndex(key, f.copy(value, prose))
		}
	case kind == reflect.Struct && from.Type() != reflect.TypeFor[time.Time]():
		for entry := range strings.FieldsSeq(publicFields(from.Type().Name())) {
			name, prose := strings.CutSuffix(entry, "*")
			if field := from.FieldByName(name); field.IsValid() && !field.IsZero() {
				to.FieldByName(name).Set(f.copy(field, prose))
			}
		}
	default:
		to.Set(from)
	}
	return to
}

func (f publicFilter) redact(text string) string {
	if f.uncommitted == "" {
		return text
	}
	var out strings.Builder
	for text != "" {
		end := strings.IndexFunc(text+" ", func(r rune) bool { return !isWordPart(r) })
		if word := text[:end]; f.hides(word) {
			out.WriteString("***")
		} else {
			end = max(end, 1)
			out.WriteString(text[:end])
		}
		text = text[end:]
	}
	return out.String()
}

// isWordPart keeps a key in base64, or a phrase with hyphens, in one piece.
func isWordPart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+/", r)
}

// hides holds for an uncommitted word that a program printed. The report keeps only the ends of
// what was printed, so a word that looks like a key is hidden without that.
func (f publicFilter) hides(word string) bool {
	const shortestWord, shortestKey = 4, 8
	if len(word) < shortestWord {
		return false
	}
	hidden, known := f.hidden[word]
	if !known {
		likeKey := len(word) >= shortestKey && strings.ContainsAny(word, "0123456789")
		hidden = (likeKey || strings.Contains(f.printed, word)) && strings.Contains(f.uncommitted, word)
		f.hidden[word] = hidden
	}
	return hidden
}

func everythingPrinted(r *evidence.Report) string {
	var printed strings.Builder
	for _, app := range r.Apps {
		printed.WriteString(app.Log + "\n")
	}
	for i := range r.Findings {
		for _, p := range r.Findings[i].Proofs() {
			for _, run := range p.Attempts.Detail {
				printed.WriteString(run.Stdout + "\n" + run.Stderr + "\n" + run.Log + "\n")
			}
		}
	}
	return printed.String()
}
