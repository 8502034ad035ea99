package ingest

import (
	"slices"
	"strings"
	"unicode"

	"proofgate/internal/decode"
	"proofgate/internal/place"
)

// accountForList reads what a review or a pre-scan says of itself, beside its findings. No standard
// names those keys, so this goes by their words, at the top and in the maps there, such as "stats".
func accountForList(document decode.Value, tree *Checkout, file *File) {
	var visit func(v decode.Value, at string, depth int)
	visit = func(v decode.Value, at string, depth int) {
		for name, member := range v.Members() {
			key := wordsOf(name)
			switch said := at + name + " is " + decode.Quote(optionalWord(member)); {
			case name == "findings":
			case member.IsMap() && !key.endsIn("error") && !key.has("incomplete"):
				if depth > 0 {
					visit(member, at+name+".", depth-1)
				}
			case member.IsList() && key.has("skipped failed unreviewed unscanned") && holdsSomething(member):
				file.Remarks = append(file.Remarks, "the analysis skipped something, under "+at+name)
				for _, item := range member.Items() {
					written := optionalWord(item) + optionalWord(item.Find("file")) + optionalWord(item.Find("path"))
					if skipped, placed := tree.locate(tree.resolve(written), snippet{}); placed && place.LanguageOf(skipped) != "" {
						file.Gaps = append(file.Gaps, Gap{Text: "the analysis left a file out, under " + at + name, File: skipped})
					}
				}
			case saysUnfinished(key, member, at == "", len(file.Findings) == 0):
				file.Gaps = append(file.Gaps, Gap{Text: "the analysis did not finish: " + strings.TrimSuffix(said, ` is ""`)})
			case key.has("skipped") && holdsSomething(member):
				file.Remarks = append(file.Remarks, "the analysis skipped something, under "+at+name)
			case key.isOnly("commit revision sha head id git") && key.has("commit revision sha"):
				id := strings.ToLower(optionalWord(member))
				if isCommitID(id) && wordsOf(at).isOnly("git repo repository head target meta metadata") {
					file.Commits = append(file.Commits, []string{id})
				}
			}
		}
	}
	visit(document, "", 2)
}

func isCommitID(id string) bool { return len(id) >= 7 && strings.Trim(id, "0123456789abcdef") == "" }

// words are those of a key or a value, in lower case, whatever its naming style. Their methods take lists with spaces.
type words []string

func wordsOf(text string) words {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		previous = r
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func (w words) has(list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(w, word) })
}

func (w words) endsIn(list string) bool { return w[max(0, len(w)-1):].has(list) }

func (w words) isOnly(list string) bool {
	return !slices.ContainsFunc(w, func(word string) bool { return !words{word}.has(list) })
}

// holdsSomething is false of a number: a count of errors may be one of findings at the level "error".
func holdsSomething(v decode.Value) bool {
	switch value := v.Plain().(type) {
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	case string:
		return !wordsOf(value).isOnly("none no false null ok error errors")
	}
	return v.Plain() == true
}

// saysUnfinished takes a member beside the findings. Where there are some, "failed" may only mean that.
func saysUnfinished(key words, member decode.Value, atTop, isClean bool) bool {
	plain, value := member.Plain(), wordsOf(optionalWord(member))
	count, isCount := plain.(float64)
	switch {
	case key.has("allow ignore on max"): // a setting
		return false
	case key.has("error errors exception") && key.isOnly("error errors exception message msg is has had last fatal"):
		return holdsSomething(member) || count > 0 && isClean
	case key.has("incomplete truncated partial aborted interrupted cancelled canceled timed timedout"):
		return plain == true || member.IsMap() && holdsSomething(member)
	case key.endsIn("timeout"), key.isOnly("skipped") && atTop, key.endsIn("failed") && isClean:
		return plain == true
	case key.endsIn("complete completed finished done"), key.endsIn("success successful succeeded ok") && isClean:
		return plain == false || value.has("false")
	case key.endsIn("reason") && key.has("stop finish"):
		return value.has("max length filter refusal safety error")
	case key.endsIn("status state subtype outcome"), key.isOnly("result") && len(value) == 1:
		stopped := value.has("error timeout timed partial incomplete unavailable aborted cancelled canceled interrupted " +
			"degraded skipped running pending progress queued")
		return !value.has("no without") && (stopped || isClean && value.has("failed failure") ||
			value.has("not") && value.has("run started finished complete completed"))
	case key.has("exit return") && key.endsIn("code"):
		return count != 0 && isClean && atTop
	case key.has("files") && key.has("reviewed scanned analyzed analysed"):
		return isClean && (isCount && count == 0 || member.IsList() && !holdsSomething(member))
	}
	return false
}
