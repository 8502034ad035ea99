package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func configureRust(a *assembly, _ *installation) error {
	a.setenv("RUST_BACKTRACE=1", "CARGO_NET_OFFLINE=true", "CARGO_INCREMENTAL=0")
	a.sizeEnv(func(cpus, _ int) []string {
		return []string{fmt.Sprint("CARGO_BUILD_JOBS=", cpus), fmt.Sprint("RUST_TEST_THREADS=", cpus)}
	})
	// Cargo's home also holds its credentials.
	if home := a.userDir("CARGO_HOME", ".cargo"); home != "" {
		if crates := glob(home, "registry", "git"); len(crates) > 0 {
			a.Throwaway = append(a.Throwaway, crates...)
			a.setenv("CARGO_HOME=" + home)
		}
	}
	a.offer("cc")
	return nil
}

// isRustupProxy recognises the hard links that older versions of rustup make.
func isRustupProxy(program string) bool {
	proxy, _ := os.Stat(program)
	rustup, err := os.Stat(filepath.Join(filepath.Dir(program), "rustup"))
	return err == nil && os.SameFile(proxy, rustup)
}

func (s search) behindRustup(name string) (string, error) {
	root := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(s.home, ".rustup"))
	pinned := s.nearest("rust-toolchain", "rust-toolchain.toml")
	if strings.Contains(pinned, "[toolchain]") {
		pinned = strings.Join(setting(pinned, "channel"), " ")
	}
	standard := setting(readText(filepath.Join(root, "settings.toml")), "default_toolchain")
	wanted := versionNames(os.Getenv("RUSTUP_TOOLCHAIN"), pinned, strings.Join(standard, " "), "stable")[0]
	dir := installedVersion(filepath.Join(root, "toolchains"), wanted)
	if dir == "" {
		return "", notInstalled("rustup", wanted, "rustup toolchain install")
	}
	return firstExecutable(filepath.Join(dir, "bin", name)), nil
}
