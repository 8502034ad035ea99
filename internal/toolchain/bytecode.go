package toolchain

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox"
)

//go:embed witness/precompile.py
var pythonCompiler string

// bytecode holds the witness's Python, compiled by each interpreter in use. Compiling it at every
// start would cost several times what it takes to run.
type bytecode struct {
	once  concurrent.Memo[string, struct{}]
	mutex sync.Mutex
	// files have paths relative to the witness's directory.
	files []sandbox.File
}

// WitnessBytecode is more files for a box that has those of Witness. They only save time.
func (f *Finder) WitnessBytecode(w Watch) []sandbox.File {
	f.bytecode.mutex.Lock()
	defer f.bytecode.mutex.Unlock()
	files := slices.Clone(f.bytecode.files)
	for i := range files {
		files[i].Path = path.Join(w.Dir, witnessDir, files[i].Path)
	}
	return files
}

// prepare runs the host's own Python, in a box with nothing of the repository in it.
func (b *bytecode) prepare(ctx context.Context, backend sandbox.Backend, kit Kit, limits sandbox.Limits) error {
	_, err := b.once.Get(kit.hostPython, func() (struct{}, error) {
		box, err := backend.Open(ctx, sandbox.Spec{Scratch: "warm" + rand.Text(), Visible: kit.Visible, Limits: limits})
		if err != nil {
			return struct{}{}, err
		}
		defer box.Close()
		return struct{}{}, b.compileIn(ctx, box, kit)
	})
	return err
}

func (b *bytecode) compileIn(ctx context.Context, box sandbox.Box, kit Kit) error {
	if err := box.WriteFiles(pythonWitnessFiles(box.Root())); err != nil {
		return err
	}
	names := []string{"sitecustomize", "recorder"}
	var tag strings.Builder
	exit, err := sandbox.Run(ctx, box, sandbox.Command{
		Argv: append([]string{kit.hostPython, "-I", "-S", "-c", pythonCompiler, box.Root()}, names...), Env: kit.Env, Stdout: &tag, Timeout: time.Minute,
	})
	if err != nil {
		return err
	}
	if exit.Code != 0 || !isPlain(tag.String(), "-") {
		return fmt.Errorf("%s could not compile the witness", kit.hostPython)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, name := range names {
		data, err := box.ReadFile(name+".pyc", 1<<20)
		if err != nil {
			return err
		}
		b.files = append(b.files, sandbox.File{Path: fmt.Sprintf("__pycache__/%s.%s.pyc", name, &tag), Data: data, Mode: 0o644})
	}
	return nil
}
