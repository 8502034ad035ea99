package github

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v60/github"

	"proofgate/internal/repro"
	"proofgate/internal/testkit"
)

func TestFencedBlocks(t *testing.T) {
	for markdown, want := range map[string][]string{
		"```proofgate\na\n```\ntext\n~~~ yaml Proofgate\nb\n~~~~":      {"a\n", "b\n"},
		"- ```proofgate\n  a:\n    b\n  ```":                           {"a:\n  b\n"},
		"````proofgate\n```\n````":                                     {"```\n"},
		"```proofgate\nf: |\n    ```\n- ```\n```":                      {"f: |\n    ```\n- ```\n"},
		"```proofgate\nunclosed":                                       {"unclosed"},
		"<!-- one line -->\n```proofgate\na\n```":                      {"a\n"},
		"<!--\n```proofgate\na\n```\n-->":                              nil,
		"````markdown\n```proofgate\na\n```\n````":                     nil,
		"> ```proofgate\n> a\n> ```":                                   nil,
		"```proofgate``` is the word\na":                               nil,
		"```proofgates\na\n```\n```proofgate\n \n```\n```yaml\nb\n```": nil,
	} {
		if got := fencedBlocks(markdown); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", markdown, got, want)
		}
	}
}

func FuzzFencedBlocks(f *testing.F) {
	f.Add("1. ```proofgate\n  a\n   ```\n<!--\n~~~")
	f.Fuzz(func(t *testing.T, markdown string) {
		if all := strings.Join(fencedBlocks(markdown), ""); len(all) > len(markdown) {
			t.Errorf("the blocks are longer than the text: %q", all)
		}
	})
}

func TestDocumentedBlockIsAReproducer(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testkit.ProjectRoot(), "docs", "github.md"))
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)````markdown\n(.*)````").FindSubmatch(page)[1]
	if entry := repro.Parse("block", []byte(fencedBlocks(string(example))[0]), nil); entry.Err != nil {
		t.Error(entry.Err)
	}
}

func TestMoveLine(t *testing.T) {
	// Two lines are added after 1, line 4 is removed, and 7 to 9 become one.
	hunks := parseHunks("--- a\n@@ -1,0 +2,2 @@\n+@@ -9 +9 @@\n@@ -4 +5,0 @@\n@@ -7,3 +8 @@ func\n")
	for line, want := range map[int]int{1: 1, 2: 4, 4: 5, 5: 6, 7: 8, 9: 8, 10: 9} {
		if got := moveLine(hunks, line); got != want {
			t.Errorf("line %d moves to %d, want %d", line, got, want)
		}
	}
}

func TestRetryWaits(t *testing.T) {
	answer := func(status int, message string, header http.Header) error {
		return &gh.ErrorResponse{Response: &http.Response{StatusCode: status, Header: header}, Message: message}
	}
	const s = time.Second
	for name, c := range map[string]struct {
		err   error
		waits []time.Duration
	}{
		"no permission":     {answer(403, "Resource not accessible by integration", nil), nil},
		"invalid":           {answer(422, "", nil), nil},
		"outage":            {answer(502, "", nil), []time.Duration{s / 2, s, 2 * s, 4 * s}},
		"no answer":         {context.DeadlineExceeded, []time.Duration{s / 2, s, 2 * s, 4 * s}},
		"told when":         {answer(403, "", http.Header{"Retry-After": {"30"}}), []time.Duration{30 * s, 30 * s}},
		"not told when":     {answer(429, "", nil), []time.Duration{60 * s}},
		"secondary limit":   {answer(403, "You have exceeded a secondary rate limit", nil), []time.Duration{60 * s}},
		"told to wait ages": {answer(429, "", http.Header{"Retry-After": {"99999999999999"}}), nil},
	} {
		var waits []time.Duration
		r := retrier{left: patience, sleep: func(_ context.Context, d time.Duration) error { waits = append(waits, d); return nil }}
		if err := r.retry(t.Context(), func() error { return c.err }); !errors.Is(err, c.err) || !slices.Equal(waits, c.waits) {
			t.Errorf("%s: waited %v, want %v", name, waits, c.waits)
		}
	}
}

func TestOutputWithANewlineSetsNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	t.Setenv("GITHUB_OUTPUT", path)
	if err := setOutputs([]output{{"report", "a\nresult=pass"}}); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	if found := regexp.MustCompile(`^report<<(\w{26})\na\nresult=pass\n(\w+)\n$`).FindStringSubmatch(string(text)); found == nil || found[1] != found[2] {
		t.Errorf("got %q", text)
	}
}
