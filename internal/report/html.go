package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

var (
	//go:embed page/page.html
	pageMarkup string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// pageRun and the types below it are what page.js reads. Users' text reaches the
// page only in them, and the script only ever makes text nodes of it.
type pageRun struct {
	Provenance string               `json:"provenance"`
	Error      string               `json:"error,omitempty"`
	Lead       string               `json:"lead,omitempty"`
	Ladder     []finding.State      `json:"ladder"`
	Violations []evidence.Violation `json:"violations,omitempty"`
	Notes      []note               `json:"notes"`
}

type pageFinding struct {
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	Severity finding.Severity `json:"severity"`
	Verdict  finding.Verdict  `json:"verdict"`
	Outcome  string           `json:"outcome"`
	Change   string           `json:"change,omitempty"`
	// Fold labels the button behind which the finding lies, until a filter asks for it.
	Fold       string            `json:"fold,omitempty"`
	Summary    facts             `json:"summary,omitempty"`
	Fires      bool              `json:"fires,omitempty"`
	Blocks     bool              `json:"blocks,omitempty"`
	Place      string            `json:"place,omitempty"`
	Line       int               `json:"line,omitempty"`
	EndLine    int               `json:"endLine,omitempty"`
	Reached    []finding.State   `json:"reached,omitempty"`
	Claim      facts             `json:"claim,omitempty"`
	Excerpt    *evidence.Excerpt `json:"excerpt,omitempty"`
	Comparison [][]string        `json:"comparison,omitempty"`
	Sides      []pageSide        `json:"sides,omitempty"`
	Advice     facts             `json:"advice,omitempty"`
}

type pageSide struct {
	Title    string        `json:"title"`
	Attack   facts         `json:"attack,omitempty"`
	Trust    facts         `json:"trust,omitempty"`
	Attempts []pageAttempt `json:"attempts,omitempty"`
}

type pageAttempt struct {
	Cells  []string `json:"cells"`
	Output facts    `json:"output,omitempty"`
}

// writeHTML writes one page that loads nothing, and whose policy lets only its own script and style run.
func writeHTML(w io.Writer, r *evidence.Report) error {
	tone := string(r.Gate.Result)
	if r.Gate.Result == evidence.ResultPass && isEmpty(r) {
		tone = "empty"
	} else if r.Gate.Result == evidence.ResultPass && uncheckedNew(r) > 0 {
		tone = "unverified"
	}
	if _, err := fmt.Fprintf(w, pageMarkup, html.EscapeString(Headline(r)), html.EscapeString(tone),
		sourceHash(pageStyle), sourceHash(pageScript), pageStyle); err != nil {
		return err
	}
	// A value a line. The encoder escapes "<", so that nothing in them can end the element.
	encoder := json.NewEncoder(w)
	groups, lead := groupsOf(r, math.MaxInt), ""
	if len(groups) > 0 {
		lead = groups[0].title
	}
	if err := encoder.Encode(pageRun{provenance(r), r.Gate.Error, lead, finding.Ladder(), r.Gate.Violations, notes(r)}); err != nil {
		return err
	}
	for _, g := range groups {
		for i, e := range g.all() {
			view := pageFindingOf(r, e)
			if isFolded := i >= len(g.shown)+len(g.listed); isFolded && g.isOld {
				view.Fold = "older, left alone by this change"
			} else if isFolded {
				view.Fold = standing(e)
			}
			if err := encoder.Encode(view); err != nil {
				return err
			}
		}
	}
	_, err := fmt.Fprintf(w, "</script>\n<script>%s</script>\n", pageScript)
	return err
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func pageFindingOf(r *evidence.Report, e entry) *pageFinding {
	a := e.Assessment
	view := &pageFinding{
		ID: a.ID, Title: titleOf(a), Severity: a.Severity, Verdict: a.Verdict, Outcome: shortStanding(e),
		Change: ChangeWord(a), Summary: summaryFacts(a),
		Fires: a.Proof.Outcome.Fires(), Blocks: e.blocks, Place: place(a.File, a.Line), Line: a.Line, EndLine: a.EndLine,
		Reached: a.Ladder, Claim: claimFacts(a), Excerpt: a.Excerpt, Advice: adviceFacts(r, a),
	}
	if a.BaseProof != nil {
		view.Comparison = comparison(a)
	}
	for _, s := range sidesOf(a) {
		side := pageSide{Title: s.title, Attack: attackFacts(s), Trust: trustFacts(s.proof)}
		for _, run := range s.proof.Attempts.Detail {
			side.Attempts = append(side.Attempts, pageAttempt{runCells(s.proof, run), streams(run, math.MaxInt)})
		}
		view.Sides = append(view.Sides, side)
	}
	return view
}
