package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// An output directory may be shared with other tools. This file tells our files from theirs, which are never touched.

// IsOwn tells a file of a report from another program's of the same name, by how it starts.
func IsOwn(path string) bool {
	start := startOf(path)
	switch filepath.Base(path) {
	case finding.JSONFile, finding.PublicFile:
		return strings.Contains(start, `"schema": "`+evidence.Schema+`"`)
	case finding.SARIFFile:
		return strings.Contains(start, `"name": "`+sarifToolName+`"`)
	case finding.HTMLFile:
		return strings.Contains(start, " · Proofgate</title>")
	case finding.MarkdownFile:
		return slices.ContainsFunc(resultIcons, func(icon string) bool {
			return strings.HasPrefix(start, "## "+icon+" Gate ") || strings.HasPrefix(start, "## "+icon+" Shard ")
		})
	case finding.ReceiptFile:
		// The audit command writes the same format, so only the report beside it can tell.
		if start == "" {
			return false
		}
		earlier, err := Read(filepath.Join(filepath.Dir(path), finding.JSONFile))
		return err == nil && hasReceipt(earlier)
	}
	return false
}

// startOf is "" for what cannot be read.
func startOf(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1024))
	return string(start)
}

// isForeign reports whether replacing a path would lose someone else's data. A link or an empty file holds none.
func isForeign(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && !IsOwn(path)
}

func refuseForeign(path string) error {
	if !isForeign(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot tell whether a file that the report would replace is from Proofgate: %w\n"+
			"give --out another directory, or move the file", err)
	}
	file.Close()
	return fmt.Errorf("%s is not from Proofgate, and the report would replace it\n"+
		"give --out another directory, or move the file", path)
}

// HoldsOnlyReports reports whether an output directory can be left out of the workspace whole, with no code in it.
func HoldsOnlyReports(dir string) bool {
	entries, _ := os.ReadDir(dir) // Write reports a directory that is unusable.
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return !slices.Contains(append(finding.ReportFiles(), ".gitignore", "found"), name) && !strings.HasSuffix(name, stagedSuffix)
	})
}

// discardFiles removes a report. Where the directory is read-only, it empties the files that it may.
func discardFiles(dir string) {
	for _, path := range replaceable(dir) {
		if removeIfThere(path) == nil {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			_ = os.Truncate(path, 0) // The caller reports the first failure, and nothing more can be done.
		}
	}
}

// replaceable lists the paths of a report's files in dir, but for those that are someone else's.
func replaceable(dir string) (paths []string) {
	for _, name := range finding.ReportFiles() {
		if path := filepath.Join(dir, name); !isForeign(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
