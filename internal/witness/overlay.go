package witness

import (
	"io/fs"

	"proofgate/internal/sandbox"
)

// GoOverlay gives the files and the environment with which `go build`, `go run` and `go test` add the witness
// to a Go program. tree is the workspace as the command will see it, with the reproducer's files. It uses only
// the watch's Dir, Root, Own, Places, Targets and Explore, so one build serves attempts that differ in the rest.
// Both results are nil if no place is in Go. If a build fails with them, build without: the place is then not seen.
func GoOverlay(w Watch, tree fs.FS, env []string) (files []sandbox.File, addEnv []string) {
	return nil, nil
}
