//go:build !linux

package sandbox

import "os"

func candidates() []candidate { return nil }

// TempDir makes a private directory for one run.
func TempDir() (dir string, remove func() error, err error) {
	dir, err = os.MkdirTemp("", "proofgate-run-")
	return dir, func() error { return os.RemoveAll(dir) }, err
}
