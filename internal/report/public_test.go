package report

import (
	"reflect"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

func TestMustWithhold(t *testing.T) {
	external := func(outcome finding.Outcome) *evidence.Proof {
		return &evidence.Proof{Origin: evidence.OriginExternal, Outcome: outcome}
	}
	fires, misses, undecided := external(finding.Confirmed), external(finding.NotReproduced), external(finding.Inconclusive)
	found := &evidence.Proof{Origin: evidence.OriginSearch, Outcome: finding.Confirmed}
	none, search := &evidence.Proof{Outcome: finding.NotRun}, func(result evidence.SearchResult) *evidence.Search { return &evidence.Search{Result: result} }
	committed := &evidence.Proof{Origin: evidence.OriginCommitted, Outcome: finding.Confirmed}
	for name, c := range map[string]struct {
		evidence.Assessment
		defaultBranch Branch
		want          bool
	}{
		"committed":                       {evidence.Assessment{Proof: committed}, TheHead, false},
		"committed, beside a secret one":  {evidence.Assessment{Proof: committed, OtherProofs: []*evidence.Proof{fires}}, TheHead, true},
		"refuted on the default branch":   {evidence.Assessment{Proof: misses, BaseProof: fires}, TheHead, false},
		"undecided on the default branch": {evidence.Assessment{Proof: undecided}, TheHead, true},
		"found on the default branch":     {evidence.Assessment{Proof: found, Search: search("hit")}, TheHead, true},
		"found on the base too":           {evidence.Assessment{Proof: found, BaseProof: found, Search: search("hit"), Change: finding.Preexisting}, TheBase, true},
		"found in the change":             {evidence.Assessment{Proof: found, BaseProof: misses, Search: search("hit"), Change: finding.Introduced}, TheBase, false},
		"the input arrives":               {evidence.Assessment{Proof: none, Search: search("input-arrives")}, TheBase, true},
		"it arrives in a new function":    {evidence.Assessment{Proof: none, Search: search("input-arrives"), Touch: evidence.TouchAdded}, TheBase, false},
		"it arrives, and a block misses":  {evidence.Assessment{Proof: &evidence.Proof{Origin: evidence.OriginPullRequest}, Search: search("input-arrives")}, TheBase, true},
		"the line runs":                   {evidence.Assessment{Proof: none, Search: search("line-runs")}, TheHead, false},
		"of a new origin":                 {evidence.Assessment{Proof: &evidence.Proof{Origin: "new", Outcome: finding.Confirmed}}, TheHead, true},
		"absent":                          {evidence.Assessment{Proof: misses, Change: finding.Absent}, TheBase, false},
		"in a new file":                   {evidence.Assessment{Proof: fires, BaseProof: undecided, Change: finding.Introduced}, TheBase, false},
		"a new attack on an old bug":      {evidence.Assessment{Proof: fires, BaseProof: fires, Change: finding.Introduced}, TheBase, true},
		"undecided on the base":           {evidence.Assessment{Proof: fires, BaseProof: undecided, Change: finding.Unknown}, TheBase, true},
		"never run on the base":           {evidence.Assessment{Proof: fires}, TheBase, true},
	} {
		if got := mustWithhold(&c.Assessment, c.defaultBranch); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestEveryPublicFieldExists(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(kind.Elem())
		case reflect.Struct:
			if publicFields(kind.Name()) == "" && kind.Name() != "Time" {
				t.Errorf("a field of type %s is public, and none of its own is", kind)
			}
			for name := range strings.FieldsSeq(strings.ReplaceAll(publicFields(kind.Name()), "*", "")) {
				if field, exists := kind.FieldByName(name); exists {
					visit(field.Type)
				} else {
					t.Errorf("%s has no field %s", kind, name)
				}
			}
		}
	}
	visit(reflect.TypeFor[evidence.Report]())
}

func TestAFieldThatIsNotListedIsPrivate(t *testing.T) {
	type Replay struct {
		Status, Added string
	}
	got := publicFilter{}.copy(reflect.ValueOf(&Replay{"shown", "secret"}), false).Interface().(*Replay)
	if *got != (Replay{Status: "shown"}) {
		t.Errorf("got %+v", got)
	}
}

func TestPublicReportQuotesNoFileOfTheJob(t *testing.T) {
	r := reportOf(verified("ping"))
	a := &r.Findings[0]
	a.Excerpt, r.Inputs.Policy.Text = &evidence.Excerpt{Lines: []string{"hush"}}, "hush"
	a.Proof.Attempts.Detail = []evidence.Attempt{{Stdout: "hush", Stderr: "ValueError: hushword", Log: "hush"}}
	a.Proof.Reasons = []string{"the script é failed: ValueError: hushword, hush-12345…"}
	public := Public(r, TheHead, "the script's password is hushword\nKEY=hush-123456789")
	var text strings.Builder
	must(t, writeJSON(&text, public))
	if strings.Contains(text.String(), "hush") {
		t.Errorf("a secret is in:\n%s", &text)
	}
	wantText(t, text.String(), "the script é failed: ValueError: ***, ***…", a.Proof.Attacks[0].Input)
	_, err := parse([]byte(text.String()))
	must(t, err)
	wantText(t, a.Proof.Reasons[0]+a.Excerpt.Lines[0], "hushword, hush-12345…hush")
}
