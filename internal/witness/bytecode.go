package witness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
)

// Bytecode is more files for Code, which only save time: the witness's Python as the kit's interpreter compiles it.
// That would cost every start several times what it takes to run, so it is kept in the user's cache.
func Bytecode(ctx context.Context, backend sandbox.Backend, finder *toolchain.Finder, request toolchain.Request, kit toolchain.Kit) (files map[string][]byte, err error) {
	if kit.HostPython == "" {
		return nil, nil
	}
	key := CodeDirs()[0] + script("python/precompile.py") + string(pythonFile("").Data)
	saved, err := finder.Cached(request.Root, kit.HostPython, key, func() ([]byte, error) {
		files, err := compileWitness(ctx, backend, kit, request.Limits)
		if err != nil {
			return nil, err
		}
		return json.Marshal(files)
	})
	err = errors.Join(err, json.Unmarshal(saved, &files))
	return files, err
}

// compileWitness runs the host's own Python, in a box with nothing of the repository in it.
func compileWitness(ctx context.Context, backend sandbox.Backend, kit toolchain.Kit, limits sandbox.Limits) (map[string][]byte, error) {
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
	return map[string][]byte{fmt.Sprintf("%s/python/__pycache__/sitecustomize.%s.pyc", Watch{}.home(), &tag): data}, err
}
