package toolchain

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// stamp names a file that lists the workspace's directories that this build reads.
// A second file beside it marks each state of those that has been compiled.
func (w warming) stamp() string {
	program := w.kit.Tools["GO"]
	var path string
	if w.tree != nil {
		path = w.tree.Path
	}
	// The overlay comes from this binary, so another may bring another.
	var built time.Time
	if own, err := os.Stat("/proc/self/exe"); err == nil && w.request.Overlay != nil {
		built = own.ModTime()
	}
	key := sha256.Sum256(fmt.Appendln(nil, program, goVersion(prefixOf(program)), path, w.use, built.Unix(), w.request.OverlayKey))
	return filepath.Join(w.cache.stamps(), fmt.Sprintf("%x", key[:12]))
}

func (w warming) knownDirs() []string {
	return strings.Split(cmp.Or(readText(w.stamp()), "."), "\n")
}

func (w warming) isStamped() bool {
	return isFile(w.stamp() + "-" + w.fingerprint(w.knownDirs()))
}

// fingerprint changes when the Go sources in the directories do. A wrong answer only costs time,
// since the go command checks every entry against the real sources.
func (w warming) fingerprint(dirs []string) string {
	hash := sha256.New()
	if w.tree == nil {
		return "empty"
	}
	for _, layer := range w.tree.Layers {
		for _, dir := range dirs {
			if layer.Dir == "" || !filepath.IsLocal(dir) {
				continue
			}
			entries, _ := os.ReadDir(filepath.Join(layer.Dir, dir))
			for _, entry := range entries {
				if name := entry.Name(); entry.Type().IsRegular() && (strings.HasSuffix(name, ".go") || strings.HasPrefix(name, "go.")) {
					fmt.Fprintln(hash, dir, name, readText(filepath.Join(layer.Dir, dir, name)))
				}
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}
