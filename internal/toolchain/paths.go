package toolchain

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// within reports whether path is dir or lies beneath it.
func within(path, dir string) bool {
	return dir != "" && (path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/"))
}

// isSystem reports whether every box sees the path anyway.
func isSystem(path string) bool {
	return slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/lib", "/lib64"}, func(dir string) bool { return within(path, dir) })
}

// isSystemBin reports whether the directory is on every box's PATH, where it must stay last.
func isSystemBin(dir string) bool {
	return slices.Contains([]string{"/usr/local/bin", "/usr/bin", "/bin"}, dir)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// realPath follows every link, and leaves alone a path that leads nowhere.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}

// linkChain is a path and each path that its links lead to, ending in the real one.
func linkChain(path string) []string {
	const maxLinks = 40
	chain := []string{path}
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(realPath(filepath.Dir(path)), target)
		}
		path = filepath.Clean(target)
		chain = append(chain, path)
	}
	return unique(append(chain, realPath(path)))
}

// readStart is the start of a regular file, or "". A repository may put a pipe or a device where a file is expected.
func readStart(path string, limit int64) string {
	if !isFile(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(data)
}

func readText(path string) string { return readStart(path, 1<<20) }

// glob matches patterns under a directory whose own name is taken literally.
func glob(dir string, patterns ...string) []string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
	var all []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(literal, pattern))
		all = append(all, matches...)
	}
	return all
}

// unique drops repeats and keeps the order.
func unique(items []string) []string {
	var kept []string
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// outermost drops the paths that the system's directories or another of the paths cover.
// Links stay, since they may lead elsewhere.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		covered := isSystem(path) || slices.ContainsFunc(kept, func(dir string) bool { return within(path, dir) })
		if !covered || realPath(path) != path && !isSystem(realPath(path)) {
			kept = append(kept, path)
		}
	}
	return slices.Compact(kept)
}
