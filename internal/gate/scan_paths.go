package gate

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/policy"
	"proofgate/internal/scan"
)

// pathScans are the scans of the policy's scan.paths. Those of paths that the change leaves alone cannot block.
type pathScans struct {
	changed, unchanged []evidence.Scan
	remarks
}

func scanPaths(ctx context.Context, r revisions, patterns []string) (s pathScans, err error) {
	var names []string
	for _, pattern := range patterns {
		matches, err := doublestar.Glob(r.head.files, path.Clean(pattern), doublestar.WithNoFollow())
		if err != nil {
			return s, fmt.Errorf("scan.paths in the policy: %q: %w", pattern, err)
		}
		matches = append(matches, absentMatches(r.head.files, r.head.Absent(), path.Clean(pattern))...)
		if len(matches) == 0 {
			s.warn("", "scan.paths in the policy has %q, which matches nothing, so nothing was scanned for it", pattern)
		}
		names = append(names, matches...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		record, findings, err := scanPath(ctx, r.head, name)
		switch isUnchanged := r.leavesAlone(name); {
		case isUnchanged && err != nil:
			s.warn("", "%s is unchanged, and could not be scanned: %v", name, err)
		case err != nil:
			return s, fmt.Errorf("scanning %s: %w", name, err)
		case isUnchanged:
			s.unchanged = append(s.unchanged, record)
		default:
			s.changed = append(s.changed, record)
			if verdict := scan.VerdictOf(findings); verdict != scan.Safe {
				s.object(policy.Objection{Rule: evidence.RuleScan, ID: name, Firm: verdict == scan.Dangerous,
					Message: fmt.Sprintf("the scan's verdict is %s: %s", verdict, worstFinding(findings))})
			}
		}
	}
	if n := len(s.unchanged); n > 0 {
		s.skipped("%d path(s) under scan.paths are unchanged, so they cannot block. Any matches in them are in %s.", n, finding.SARIFFile)
	}
	return s, nil
}

// absentMatches lists what a pattern would match if the checkout were whole, and the folders out of sight in which it may match.
func absentMatches(files fs.FS, absent []string, pattern string) (names []string) {
	for _, name := range absent {
		for above := name; above != "."; above = path.Dir(above) {
			if doublestar.MatchUnvalidated(pattern, above) {
				names = append(names, above)
			}
		}
		if _, err := fs.Lstat(files, name); err != nil {
			continue // a sparse checkout's file, with nothing beneath it
		}
		for start := path.Dir(pattern); start != "." && start != "/"; start = path.Dir(start) {
			if doublestar.MatchUnvalidated(start, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// leavesAlone reports whether there is a base, and it has the path as the head does.
func (r revisions) leavesAlone(name string) bool {
	return r.base != nil && r.head.Owns(name) && !slices.ContainsFunc(r.diff.Files(), func(file string) bool { return overlaps(name, file) })
}

// overlaps reports whether one path is the other, or lies in it.
func overlaps(a, b string) bool {
	return a == "." || strings.HasPrefix(b+"/", a+"/") || strings.HasPrefix(a+"/", b+"/")
}

func scanPath(ctx context.Context, head *revision, name string) (evidence.Scan, []scan.Finding, error) {
	profile, dir, findings, err := scanFindings(ctx, head, name)
	for i := range findings {
		findings[i].File = path.Join(dir, findings[i].File)
	}
	return scanRecord(name, profile, findings), findings, err
}

// scanFindings gives findings whose paths start at dir.
func scanFindings(ctx context.Context, head *revision, name string) (profile scan.Profile, dir string, findings []scan.Finding, err error) {
	if err := head.Lacks(name); err != nil {
		return "", "", nil, err
	}
	info, err := fs.Lstat(head.files, name)
	if err != nil {
		return "", "", nil, err
	}
	files := head.files
	if head.Owns(name) {
		files = head.FS()
	}
	if !info.IsDir() {
		// A file or a link is scanned as the only entry of its folder.
		dir = path.Dir(name)
		folder, err := fs.Sub(files, dir)
		if err != nil {
			return "", "", nil, err
		}
		findings, err = scan.FS(ctx, onlyEntry{folder.(fs.ReadLinkFS), path.Base(name)}, scan.Plugin)
		return scan.Plugin, dir, findings, err
	}
	folder, err := fs.Sub(files, name)
	if err != nil {
		return "", "", nil, err
	}
	profile = scan.ProfileFor(folder)
	findings, err = scan.FS(ctx, folder, profile)
	return profile, name, findings, err
}

// onlyEntry lists one entry of a folder.
type onlyEntry struct {
	fs.ReadLinkFS
	name string
}

func (o onlyEntry) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.ReadLinkFS, dir)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return dir == "." && entry.Name() != o.name }), err
}
