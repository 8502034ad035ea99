package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
)

// ReadFindings gives the findings in the files that the patterns match, with the ids that a run gives them.
func ReadFindings(root string, patterns []string) ([]finding.Finding, error) {
	files, err := Options{Repo: root, Findings: patterns, Out: finding.DefaultOut}.readFindings(root, decode.ReadFile)
	return ingest.Merge(files), err
}

func (o Options) readFindings(root string, read func(path string, limit int64) ([]byte, error)) (files []ingest.File, err error) {
	seen := map[string]bool{}
	for _, pattern := range o.Findings {
		paths, err := o.expand(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if seen[absolute(path)] {
				continue
			}
			seen[absolute(path)] = true
			data, err := read(path, ingest.MaxFileBytes)
			if err != nil {
				return nil, err
			}
			file, err := ingest.Read(path, data, root)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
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

// readGiven reads a file from the command line as the head has it.
func (r revisions) readGiven(path string, limit int64) ([]byte, error) {
	if name, inside := r.inRepository(path); inside && r.patched && r.diff.Changed(name) {
		return r.head.read(name, limit)
	}
	return decode.ReadFile(path, limit)
}

// accountFor says what each findings file held.
func accountFor(files []ingest.File) (account []evidence.FindingsFile, said remarks) {
	for _, file := range files {
		account = append(account, evidence.FindingsFile{
			Path: file.Path, Format: file.Format, Active: len(file.Findings), Suppressed: len(file.Suppressed),
			Passed: file.Passed, Absent: file.Absent, Incomplete: len(file.Failures) > 0,
		})
		for _, failure := range file.Failures {
			said.undecided("%s: %s. Mend that, or have the scanner leave out what it cannot read, and run it again; "+
				"no waiver lifts this", file.Path, failure)
		}
		if n := len(file.Suppressed); n > 0 {
			said.skipped("%s has %d suppressed result(s), which are not among the findings.", file.Path, n)
		}
	}
	return account, said
}

// baseFindings gives the findings files as the base has them, or nil if the change touches none.
// A file that git does not track is the scanner's own output, and serves for both.
func baseFindings(o Options, r revisions, onHead []ingest.File) []ingest.File {
	files, touched := []ingest.File{}, map[string]bool{}
	for _, file := range onHead {
		if name, tracked := r.trackedName(file.Path); tracked && r.diff.Changed(name) {
			touched[name] = true
		} else {
			files = append(files, file)
		}
	}
	for _, name := range r.diff.TrackedFiles() {
		if !touched[name] && !isFindingsFile(o, r, name) {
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

func isFindingsFile(o Options, r revisions, name string) bool {
	return !r.head.Owns(name) && slices.ContainsFunc(o.Findings, func(pattern string) bool {
		relative, _ := r.inRepository(pattern)
		return doublestar.MatchUnvalidated(relative, name) || doublestar.MatchUnvalidated(filepath.ToSlash(pattern), name)
	})
}
