package witness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
)

// Bytecode holds the witness's Python, compiled by each interpreter in use. Compiling it at every
// start would cost several times what it takes to run.
type Bytecode struct {
	once  concurrent.Memo[string, struct{}]
	mutex sync.Mutex
	// files have paths relative to the witness's directory.
	files []sandbox.File
}

// Files is more files for a box that has those of Install. They only save time.
func (b *Bytecode) Files(w Watch) []sandbox.File {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	files := slices.Clone(b.files)
	for i := range files {
		files[i].Path = path.Join(w.home(), "python", files[i].Path)
	}
	return files
}

// Prepare takes the bytecode for the kit's Python from the user's cache, or has it compiled and keeps it there.
func (b *Bytecode) Prepare(ctx context.Context, backend sandbox.Backend, finder *toolchain.Finder, request toolchain.Request, kit toolchain.Kit) error {
	if kit.HostPython == "" {
		return nil
	}
	_, err := b.once.Get(kit.HostPython, func() (none struct{}, err error) {
		saved, err := finder.Cached(request.Root, kit.HostPython, script("python/precompile.py")+string(pythonFile("").Data), func() ([]byte, error) {
			files, err := compileWitness(ctx, backend, kit, request.Limits)
			if err != nil {
				return nil, err
			}
			return json.Marshal(files)
		})
		var files []sandbox.File
		err = errors.Join(err, json.Unmarshal(saved, &files))
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.files = append(b.files, files...)
		return none, err
	})
	return err
}

// compileWitness runs the host's own Python, in a box with nothing of the repository in it.
func compileWitness(ctx context.Context, backend sandbox.Backend, kit toolchain.Kit, limits sandbox.Limits) ([]sandbox.File, error) {
	box, err := backend.Open(ctx, sandbox.Spec{Scratch: "warm" + rand.Text(), Visible: kit.Visible, Limits: limits})
	if err != nil {
		return nil, err
	}
	defer box.Close()
	if err := box.WriteFiles([]sandbox.File{pythonFile(box.Root())}); err != nil {
		return nil, err
	}
	var tag strings.Builder
	exit, err := sandbox.Run(ctx, box, sandbox.Command{
		Argv: []string{kit.HostPython, "-I", "-S", "-c", script("python/precompile.py"), box.Root(), "sitecustomize"}, Env: kit.Env, Stdout: &tag, Timeout: time.Minute,
	})
	if err != nil {
		return nil, err
	}
	if exit.Code != 0 || !regexp.MustCompile(`^\w[\w-]*$`).MatchString(tag.String()) {
		return nil, fmt.Errorf("%s could not compile the witness", kit.HostPython)
	}
	data, err := box.ReadFile("sitecustomize.pyc", 1<<20)
	return []sandbox.File{{Path: fmt.Sprintf("__pycache__/sitecustomize.%s.pyc", &tag), Data: data, Mode: 0o644}}, err
}
