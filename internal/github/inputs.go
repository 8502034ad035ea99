package github

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/gate"
)

const (
	defaultCheckName = "Proofgate"
	maxCheckName     = 100
)

// inputs are the Action's inputs.
type inputs struct {
	gate.Options
	token, checkName               string
	comment, uploadSARIF, disclose bool
	// merge and publish name saved reports, which stand in for a run.
	merge   []string
	publish string
}

// readInputs returns usable inputs even with an error, which must be reported somewhere.
func readInputs() (inputs, error) {
	var problems []error
	boolean := func(name string, unset bool) bool {
		switch value := input(name); strings.ToLower(value) {
		case "":
			return unset
		case "true":
			return true
		case "false":
		default:
			problems = append(problems, fmt.Errorf("the input %s is %q: give true or false", name, value))
		}
		return false
	}
	in := inputs{
		Options: gate.Options{
			Repo: cmp.Or(input("repo"), "."), Findings: listInput("findings"), Proofs: listInput("proofs"), Policy: input("policy"),
			ReportOnly: boolean("report-only", false), BaseDir: input("base-dir"), Out: cmp.Or(input("out"), finding.DefaultOut),
			Shard: input("shard"), Backend: input("backend"), Trajectory: input("trajectory"), Attestation: input("attestation"),
			Search: boolean("search", false),
		},
		token:     cmp.Or(input("token"), os.Getenv("GITHUB_TOKEN")),
		checkName: finding.Clip(finding.Printable(cmp.Or(input("check-name"), defaultCheckName)), maxCheckName),
		comment:   boolean("comment", true), uploadSARIF: boolean("upload-sarif", true), disclose: boolean("disclose", false),
		merge: listInput("merge"), publish: input("publish"),
	}
	if len(in.merge) > 0 && (in.publish != "" || in.Shard != "") {
		problems = append(problems, errors.New("the input merge cannot go with publish or shard: give it a job of its own"))
	}
	return in, errors.Join(problems...)
}

// input accepts hyphens, as the runner spells a name, and underscores, which a shell can set.
func input(name string) string {
	name = "INPUT_" + strings.ToUpper(name)
	return cmp.Or(strings.TrimSpace(os.Getenv(name)), strings.TrimSpace(os.Getenv(strings.ReplaceAll(name, "-", "_"))))
}

// listInput has an item a line. A comma separates nothing, since patterns hold them.
func listInput(name string) (items []string) {
	for line := range strings.Lines(input(name)) {
		if item := strings.TrimSpace(line); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// secret is a value that nothing printed or posted may hold.
type secret string

func (s secret) redact(text string) string {
	// A shorter value is no token, and would match ordinary words.
	const shortest = 12
	if len(s) < shortest {
		return text
	}
	return strings.ReplaceAll(text, string(s), "***")
}
