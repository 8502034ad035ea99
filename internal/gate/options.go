package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"proofgate/internal/policy"
	"proofgate/internal/report"
)

// Options is what a run is given. Relative paths start at the current directory or,
// if nothing is there, at the repository.
type Options struct {
	Repo string
	// Findings are glob patterns, and Proofs are directories beside .proofgate/proofs.
	Findings, Proofs     []string
	Policy               string
	Search, ReportOnly   bool
	Base, BaseDir, Patch string
	Only                 []string
	Out                  string
	// Jobs is 0 for the usable cores.
	Jobs int
	// Shard is "I/N", or "".
	Shard                   string
	Backend                 string
	Trajectory, Attestation string
	// Hide names paths that no workspace may hold, should they lie in the repository.
	Hide []string

	// Additions fetches what a pull request's text adds, once the policy that judges it is known. It may be nil.
	Additions func(context.Context, policy.Policy) Additions
	// Progress may be nil.
	Progress *report.Progress

	// exactBase takes Base as it is, and not its merge base with the head.
	exactBase bool
}

// Additions are findings and reproducers from outside the repository. They can only add to the check.
type Additions struct {
	Documents []Document
	// Undecided says what should have been read and could not be.
	Undecided []string
}

// Document is one findings file or reproducer.
type Document struct {
	Name string
	Data []byte
}

func (o Options) check() error {
	switch {
	case o.Patch != "" && (o.Base != "" || o.BaseDir != ""):
		return errors.New("--patch makes the working tree the base, so it cannot go with --base or --base-dir")
	case o.Jobs < 0:
		return errors.New("--jobs must be at least 1")
	case (o.Trajectory == "") != (o.Attestation == ""):
		return errors.New("--trajectory and --attestation go together: give both")
	}
	return nil
}

// locate finds a path from the command line: in the current directory, or else in the repository.
func (o Options) locate(path string) string {
	if _, err := os.Lstat(path); err == nil || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(o.Repo, path)
}

// parseShard gives 0, 0 for a run that is not sharded.
func parseShard(text string) (index, count int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	left, right, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(left))
	count, countErr := strconv.Atoi(strings.TrimSpace(right))
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return 0, 0, fmt.Errorf("--shard %q is not I/N with I from 1 to N, such as 2/4", text)
	}
	return index, count, nil
}

// command is the argv that repeats the run.
func (o Options) command() []string {
	argv := []string{"proofgate", "run"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				argv = append(argv, flag, value)
			}
		}
	}
	if o.Repo != "." {
		add("--repo", o.Repo)
	}
	add("--findings", o.Findings...)
	if o.Search {
		argv = append(argv, "--search")
	}
	add("--proofs", o.Proofs...)
	add("--policy", o.Policy)
	add("--base", o.Base)
	add("--base-dir", o.BaseDir)
	add("--patch", o.Patch)
	add("--trajectory", o.Trajectory)
	add("--attestation", o.Attestation)
	return argv
}
