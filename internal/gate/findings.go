package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/ingest"
	"proofgate/internal/policy"
)

func (r *run) readFindings(ctx context.Context) error {
	var seen []string
	for _, pattern := range r.Findings {
		paths, err := r.expand(pattern)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if slices.Contains(seen, absolute(path)) {
				continue
			}
			seen = append(seen, absolute(path))
			file, err := r.readFindingsFile(path)
			if err != nil {
				return err
			}
			r.files = append(r.files, file)
			r.noteFindingsFile(file)
			r.rescanned = r.rescanned || r.mayPostdateBase(path)
		}
	}
	if r.Additions != nil {
		r.additions = r.Additions(ctx, r.policy)
	}
	for _, why := range r.additions.Undecided {
		r.object(policy.Objection{Rule: evidence.RuleInconclusive, Message: why, Firm: true})
	}
	return nil
}

// mayPostdateBase does not hold for a committed file that the change leaves alone, or under --patch, whose base the scanner saw.
func (r *run) mayPostdateBase(path string) bool {
	name, tracked := r.trackedName(path)
	return r.base != nil && r.Patch == "" && (!tracked || r.diff.Changed(name))
}

// expand gives the files that a --findings pattern matches, leaving out Proofgate's own reports.
func (o Options) expand(pattern string) ([]string, error) {
	if path := o.locate(pattern); o.isOwnReport(path) {
		return nil, fmt.Errorf("--findings %s is where this run writes its own report\nname the scanner's output, or give --out another directory", pattern)
	} else if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return []string{path}, nil
	}
	for _, candidate := range []string{pattern, filepath.Join(escapeGlob(o.Repo), pattern)} {
		paths, err := doublestar.FilepathGlob(candidate, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("--findings %q is not a valid pattern: %w", pattern, err)
		}
		if paths = slices.DeleteFunc(paths, o.isOwnReport); len(paths) > 0 {
			slices.Sort(paths)
			return paths, nil
		}
	}
	return nil, fmt.Errorf("--findings %q matches no file\nrun the scanner first, or correct the pattern; a folder needs one such as 'results/*.sarif'", pattern)
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace(path)
}

func (r *run) readFindingsFile(path string) (ingest.File, error) {
	var data []byte
	var err error
	if name, inside := r.inRepository(path); inside && r.Patch != "" && r.diff.Changed(name) {
		data, err = r.head.read(name, ingest.MaxFileBytes)
	} else {
		data, err = decode.ReadFile(path, ingest.MaxFileBytes)
	}
	if err != nil {
		return ingest.File{}, err
	}
	return ingest.Read(path, data, r.repo.Root())
}

func (r *run) noteFindingsFile(file ingest.File) {
	r.report.Inputs.Files = append(r.report.Inputs.Files, evidence.FindingsFile{
		Path: file.Path, Format: file.Format, Active: len(file.Findings), Suppressed: len(file.Suppressed), Passed: file.Passed, Absent: file.Absent,
		Incomplete: len(file.Failures) > 0,
	})
	for _, failure := range file.Failures {
		r.object(policy.Objection{Rule: evidence.RuleInconclusive, Firm: true,
			Message: fmt.Sprintf("%s: %s. Mend that, or have the scanner leave out what it cannot read, and run it again; no waiver lifts this", file.Path, failure)})
	}
	if n := len(file.Suppressed); n > 0 {
		r.notChecked("%s has %d suppressed result(s), which are not among the findings.", file.Path, n)
	}
}

// baseFindings gives the findings files as the base has them, or nil if the change touches none.
// A file that git does not track is the scanner's own output, and serves for both.
func (r *run) baseFindings() []ingest.File {
	if r.base == nil {
		return nil
	}
	files, touched := []ingest.File{}, map[string]bool{}
	for _, file := range r.files {
		if name, tracked := r.trackedName(file.Path); tracked && r.diff.Changed(name) {
			touched[name] = true
		} else {
			files = append(files, file)
		}
	}
	for _, name := range r.diff.TrackedFiles() {
		if !touched[name] && !r.isFindingsFile(name) {
			continue
		}
		touched[name] = true
		// A file that is broken on the base links nothing, and a proof without its link always matters.
		if data, _ := r.base.read(name, ingest.MaxFileBytes); data != nil {
			if file, err := ingest.Read(name, data, r.repo.Root()); err == nil {
				files = append(files, file)
			}
		}
	}
	if len(touched) == 0 {
		return nil
	}
	return files
}

func (r *run) isFindingsFile(name string) bool {
	return !r.head.owns(name) && slices.ContainsFunc(r.Findings, func(pattern string) bool {
		relative, _ := r.inRepository(pattern)
		return doublestar.MatchUnvalidated(relative, name) || doublestar.MatchUnvalidated(filepath.ToSlash(pattern), name)
	})
}
