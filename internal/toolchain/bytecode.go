package toolchain

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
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

// prepare takes the bytecode from the user's cache, or has it compiled and keeps it there.
func (b *bytecode) prepare(ctx context.Context, backend sandbox.Backend, s search, kit Kit, limits sandbox.Limits) error {
	_, err := b.once.Get(kit.hostPython, func() (none struct{}, err error) {
		var files []sandbox.File
		saved := bytecodeCacheFile(s, kit.hostPython)
		if json.Unmarshal([]byte(readText(saved)), &files) != nil {
			if files, err = compileWitness(ctx, backend, kit, limits); err != nil {
				return none, err
			}
			if text, err := json.Marshal(files); err == nil && saved != "" {
				_ = replaceFile(saved, string(text)) // The next run compiles again.
			}
		}
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.files = append(b.files, files...)
		return none, nil
	})
	return err
}

// bytecodeCacheFile is "" if there is no cache. Python itself passes over bytecode of another version.
func bytecodeCacheFile(s search, python string) string {
	dir := claimCacheDir(s, "witness", func(dir string) error {
		lock, err := lockPrivateDir(dir, func() {})
		if err != nil {
			return err
		}
		return lock.Close()
	})
	info, err := os.Stat(python)
	if dir == "" || err != nil {
		return ""
	}
	key := sha256.Sum256(fmt.Appendln(nil, realPath(python), info.Size(), info.ModTime().UnixNano(), pythonCompiler, pythonStub, pythonRecorder))
	return filepath.Join(dir, fmt.Sprintf("%x.json", key[:12]))
}

// compileWitness runs the host's own Python, in a box with nothing of the repository in it.
func compileWitness(ctx context.Context, backend sandbox.Backend, kit Kit, limits sandbox.Limits) (files []sandbox.File, err error) {
	box, err := backend.Open(ctx, sandbox.Spec{Scratch: "warm" + rand.Text(), Visible: kit.Visible, Limits: limits})
	if err != nil {
		return nil, err
	}
	defer box.Close()
	if err := box.WriteFiles(pythonWitnessFiles(box.Root())); err != nil {
		return nil, err
	}
	names := []string{"sitecustomize", "recorder"}
	var tag strings.Builder
	exit, err := sandbox.Run(ctx, box, sandbox.Command{
		Argv: append([]string{kit.hostPython, "-I", "-S", "-c", pythonCompiler, box.Root()}, names...), Env: kit.Env, Stdout: &tag, Timeout: time.Minute,
	})
	if err != nil {
		return nil, err
	}
	if exit.Code != 0 || !isPlain(tag.String(), "-") {
		return nil, fmt.Errorf("%s could not compile the witness", kit.hostPython)
	}
	for _, name := range names {
		data, err := box.ReadFile(name+".pyc", 1<<20)
		if err != nil {
			return nil, err
		}
		files = append(files, sandbox.File{Path: fmt.Sprintf("__pycache__/%s.%s.pyc", name, &tag), Data: data, Mode: 0o644})
	}
	return files, nil
}
