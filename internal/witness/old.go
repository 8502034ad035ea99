// Package witness watches a running program from inside its interpreter.
package witness

import (
	_ "embed"
	"encoding/json"
	"path"
	"strconv"
	"strings"

	"proofgate/internal/output"
	"proofgate/internal/sandbox"
)

var (
	//go:embed scripts/sitecustomize.py
	pythonStub string
	//go:embed scripts/recorder.py
	pythonRecorder string
	//go:embed scripts/witness.cjs
	nodeWitness string
)

const (
	witnessDir      = output.WitnessDir
	nodeWitnessFile = witnessDir + "/witness.cjs"
	// witnessLogLimit is the size at which the scripts stop logging.
	witnessLogLimit = 1 << 18
)

// HasWitness reports whether the calls of a language can be watched.
func HasWitness(lang string) bool {
	return lang == "python" || lang == "javascript" || lang == "typescript"
}

// Witness returns what makes every Python and Node under a command log the calls that may cause an
// effect, or nil for another language. env is what the command would otherwise get. The first such
// process notes how the canaries start out, so a step that plants data must run without the witness.
func Witness(lang string, w Watch, env []string) (files []sandbox.File, addEnv []string) {
	if !HasWitness(lang) {
		return nil, nil
	}
	// Strings and numbers always encode.
	header, _ := json.Marshal(w)
	nodeSettings, _ := json.Marshal([]any{w.LogPath(), append([]string{}, w.Canaries...), append([]string{}, w.SecretFiles...), w.CallbackPort})
	// Python would need an import to read JSON.
	var pythonSettings []string
	for _, list := range [][]string{{strconv.Itoa(w.CallbackPort)}, w.Canaries, w.SecretFiles} {
		pythonSettings = append(pythonSettings, strings.Join(append([]string{""}, list...), "\x00"))
	}
	dir, node := path.Join(w.Dir, witnessDir), path.Join(w.Dir, nodeWitnessFile)
	files = append(pythonWitnessFiles(dir),
		sandbox.File{Path: w.LogPath(), Data: append(header, '\n'), Mode: 0o666},
		sandbox.File{Path: dir + "/watch", Data: []byte(strings.Join(pythonSettings, "\x01")), Mode: 0o644},
		sandbox.File{Path: node, Data: []byte(strings.Replace(nodeWitness, `["", [], [], 0]`, string(nodeSettings), 1)), Mode: 0o644},
	)
	return files, []string{prepend(env, "PYTHONPATH", dir, ":"), prepend(env, "NODE_OPTIONS", "--require "+strconv.Quote(node), " ")}
}

func pythonWitnessFiles(dir string) []sandbox.File {
	return []sandbox.File{
		{Path: dir + "/sitecustomize.py", Data: []byte(pythonStub), Mode: 0o644},
		{Path: dir + "/recorder.py", Data: []byte(pythonRecorder), Mode: 0o644},
	}
}
