package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/link"
)

// ReadFindings gives the findings in the files that the patterns match, with the ids that a run gives them.
func ReadFindings(root string, patterns []string) ([]finding.Finding, error) {
	tree := ingest.Open(root, nil)
	defer tree.Close()
	files, err := Options{Repo: root, Findings: patterns, Out: finding.DefaultOut}.readFindings(tree, decode.ReadFile)
	return ingest.Merge(files), err
}

func (o Options) readFindings(tree *ingest.Checkout, read func(path string, limit int64) ([]byte, error)) (files []ingest.File, err error) {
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
			file, err := tree.Read(path, data)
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
		return nil, fmt.Errorf("--findings %s is where this run writes its own report\n"+
			"name the scanner's output, or give --out another directory", pattern)
	} else if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return []string{path}, nil
	}
	for _, candidate := range []string{pattern, filepath.Join(escapeGlob(o.Repo), pattern)} {
		// A link that leads nowhere stays among the matches, for reading to report.
		paths, err := doublestar.FilepathGlob(candidate, doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
		if errors.Is(err, doublestar.ErrBadPattern) {
			return nil, fmt.Errorf("--findings %q is not a valid pattern: %w", pattern, err)
		} else if err != nil {
			return nil, fmt.Errorf("--findings %q may match files in a folder that cannot be read: %w\n"+
				"check its permissions, or narrow the pattern", pattern, err)
		}
		if paths = slices.DeleteFunc(paths, func(path string) bool { return isDir(path) || o.isOwnReport(path) }); len(paths) > 0 {
			slices.Sort(paths)
			return paths, nil
		}
	}
	return nil, fmt.Errorf("--findings %q matches no file\n"+
		"run the scanner first, or correct the pattern; a folder needs one such as 'results/*.sarif'", pattern)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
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

// baseFindings gives the findings files as the base has them, or nil if the change touches none.
// A file that git does not track is the scanner's own output, and serves for both.
func baseFindings(o Options, r revisions, tree *ingest.Checkout, onHead []ingest.File) []ingest.File {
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
			if file, err := tree.Read(name, data); err == nil {
				files = append(files, file)
			}
		}
	}
	if len(touched) == 0 {
		return nil
	}
	return files
}

// checkRuleIDs names the remedy where a proof has lost its finding because Semgrep's rules lay in another directory.
func checkRuleIDs(files []ingest.File, proofs []link.Proof) (said remarks) {
	stem := func(id string) string { return id[:max(strings.LastIndexByte(id, '-'), 0)] }
	ids, semgreps := map[string]bool{}, map[string]string{}
	for _, file := range files {
		for _, f := range file.Findings {
			ids[f.ID] = true
			if strings.Contains(f.Rule, ".") && strings.Contains(strings.ToLower(f.Tool), "grep") {
				semgreps[stem(f.ID)] = f.ID
			}
		}
	}
	for _, p := range proofs {
		if id := p.Link.FindingID; !ids[id] && semgreps[stem(id)] != "" {
			said.skipped("%s names a finding that is gone, and %s is like it. If only the directory of Semgrep's rules "+
				"changed, run it with --no-rewrite-rule-ids.", p.Path, semgreps[stem(id)])
		}
	}
	return said
}

func isFindingsFile(o Options, r revisions, name string) bool {
	return !r.head.Owns(name) && slices.ContainsFunc(o.Findings, func(pattern string) bool {
		relative, _ := r.inRepository(pattern)
		return doublestar.MatchUnvalidated(relative, name) || doublestar.MatchUnvalidated(filepath.ToSlash(pattern), name)
	})
}
