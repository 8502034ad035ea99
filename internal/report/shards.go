package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// MergePaths merges the reports at paths: files, or directories that are searched for them.
// A search passes over what an earlier merge left in the directory out.
func MergePaths(paths []string, out string) (*evidence.Report, error) {
	earlier, _ := os.Stat(filepath.Join(out, finding.JSONFile)) // There may be none.
	var reports []*evidence.Report
	for _, path := range paths {
		files, err := findReports(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			r, err := Read(file)
			info, _ := os.Stat(file) // Read has the error.
			isEarlierMerge := file != path && os.SameFile(info, earlier) && (err != nil || r.Shard == nil)
			switch {
			case isEarlierMerge:
			case err != nil:
				return nil, err
			case r.Gate.Result == evidence.ResultError || r.Shard == nil:
				return nil, fmt.Errorf("%s: %w", file, checkShard(r, r))
			default:
				reports = append(reports, r)
			}
		}
	}
	return Merge(reports)
}

func findReports(path string) ([]string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist, so a shard is missing\ncheck that its job ran, and that its report was downloaded", path)
	}
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	// The separator makes the walk enter a path that is itself a link.
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			if info, err := os.Lstat(Locate(file)); err == nil && !info.IsDir() {
				files = append(files, Locate(file))
			}
		}
		return err
	})
	return files, err
}
