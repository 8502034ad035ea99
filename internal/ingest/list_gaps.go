package ingest

import (
	"slices"
	"strings"

	"proofgate/internal/decode"
)

// accountForList reads what a review or a pre-scan says of itself, beside its findings. No standard
// names those keys, so this goes by their words, at the top and in each map there, such as "stats".
func accountForList(document decode.Value, file *File) {
	var visit func(v decode.Value, at string, depth int)
	visit = func(v decode.Value, at string, depth int) {
		for key, member := range v.Members() {
			word := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))
			switch said := at + key + " is " + decode.Quote(optionalWord(member)); {
			case key == "findings":
			case member.IsMap() && word != "error":
				if depth > 0 {
					visit(member, at+key+".", depth-1)
				}
			case (word == "error" || word == "errors") && holdsSomething(member):
				file.Gaps = append(file.Gaps, Gap{Text: "the analysis reports errors, under " + at + key})
			case strings.Contains(word, "skipped") && holdsSomething(member):
				file.Remarks = append(file.Remarks, "the analysis skipped something, under "+at+key)
			case saysUnfinished(word, strings.ToLower(optionalWord(member)), len(file.Findings) == 0):
				file.Gaps = append(file.Gaps, Gap{Text: "the analysis did not finish: " + said})
			case slices.Contains([]string{"commit", "commitsha", "commitid", "headsha", "revision"}, word):
				if id := strings.ToLower(optionalWord(member)); depth == 1 && isCommitID(id) {
					file.Commits = append(file.Commits, []string{id})
				}
			}
		}
	}
	visit(document, "", 1)
}

func isCommitID(id string) bool { return len(id) >= 7 && strings.Trim(id, "0123456789abcdef") == "" }

func holdsSomething(v decode.Value) bool {
	switch value := v.Plain().(type) {
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	case string:
		return strings.TrimSpace(value) != ""
	case bool:
		return value
	}
	// A count of errors may be one of findings at the level "error".
	return false
}

// saysUnfinished takes a key without case and separators. Beside findings, "failed" may only mean that there are some.
func saysUnfinished(key, value string, isClean bool) bool {
	endsIn := func(words string) bool {
		return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.HasSuffix(key, word) })
	}
	is := func(words string) bool { return slices.Contains(strings.Fields(words), value) }
	switch {
	case endsIn("incomplete truncated partial timedout aborted interrupted cancelled iserror"):
		return is("true")
	case endsIn("complete completed finished"):
		return is("false")
	case endsIn("success successful succeeded"), key == "ok":
		return is("false") && isClean
	case endsIn("stopreason finishreason"):
		return is("max_tokens length content_filter refusal")
	case endsIn("status state"):
		return is("error timeout timed_out partial incomplete unavailable aborted cancelled canceled degraded skipped running") ||
			is("failed failure") && isClean
	case endsIn("filesreviewed filesscanned filesanalyzed filesanalysed scannedfiles"):
		return is("0") && isClean
	}
	return false
}
