package toolchain

import (
	"os"
	"path/filepath"
	"strings"
)

func configureRuby(a *assembly, _ *installation) error {
	if !a.finder.hostTools {
		return nil
	}
	a.Visible = append(a.Visible, glob("/var/lib", "gems")...)
	var gems []string
	for _, dir := range append(glob(a.finder.home, ".gem/ruby/*", ".local/share/gem/ruby/*"), os.Getenv("GEM_HOME")) {
		if filepath.IsAbs(dir) && isDir(filepath.Join(dir, "specifications")) {
			gems = append(gems, dir)
			a.Visible = append(a.Visible, glob(dir, "specifications", "gems", "extensions")...)
		}
	}
	if len(gems) > 0 {
		// The final colon keeps Ruby's own directories.
		a.setenv("GEM_PATH=" + strings.Join(gems, ":") + ":")
	}
	return nil
}
