package session

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
)

const (
	// Callback ports lie below the range from which the kernel gives out its own.
	firstCallbackPort, callbackPorts = 20000, 12000
	// canaryVariable is short, for code that caps its input's length.
	canaryVariable = "_C"
)

// Fresh holds the values that are new for one attempt or try. It is for one goroutine.
type Fresh struct {
	Oracle oracle.Spec
	// Input has its placeholders unfilled.
	Input repro.Input
	// Dir lies outside the workspace, and holds the canaries and secret files.
	Dir string
	// Port is the callback listener's.
	Port int
	// Truth is what {{CONDITION}} is.
	Truth bool

	scratch string
	// try counts the tries that the box has had before.
	try int
	// values maps each placeholder that was used to what it stands for, and results each expression to its value.
	values  map[repro.Placeholder]string
	results []string
}

// NewFresh makes the values for a box. The callback gets none of the taken ports.
func (h *Host) NewFresh(spec oracle.Spec, input repro.Input, takenPorts ...int) *Fresh {
	f := &Fresh{Oracle: spec, Input: input, Truth: true, scratch: token(8), values: map[repro.Placeholder]string{}}
	f.Dir = h.Backend.ScratchDir(f.scratch)
	for f.Port == 0 || slices.Contains(takenPorts, f.Port) {
		f.Port = firstCallbackPort + mathrand.IntN(callbackPorts)
	}
	return f
}

// Next makes the values for another try in the same box.
func (f *Fresh) Next(spec oracle.Spec, input repro.Input) *Fresh {
	f.try++
	return &Fresh{
		Oracle: spec, Input: input, Dir: f.Dir, Port: f.Port, Truth: true,
		scratch: f.scratch, try: f.try, values: map[repro.Placeholder]string{},
	}
}

func token(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// Named is the value of a placeholder with no argument.
func (f *Fresh) Named(name string) string { return f.Value(repro.Placeholder{Name: name}) }

// Value is what a per-attempt placeholder stands for, but for those of the input.
func (f *Fresh) Value(p repro.Placeholder) string {
	p = p.Under(f.Oracle)
	value, known := f.values[p]
	if known {
		return value
	}
	switch p.Name {
	case "NONCE":
		value = "n" + token(12)
	case "SECRET":
		value = "s" + token(16)
	case "CANARY":
		// In a directory of its own, it is seen under whatever suffix the code adds.
		value = path.Join(f.Canaries(), token(3), "canary"+token(4))
	case "CANARY_VAR":
		return "$" + canaryVariable + strings.TrimSuffix("."+strconv.Itoa(f.try), ".0")
	case "SECRET_FILE":
		value = path.Join(f.Dir, "secret"+token(4))
	case "CALLBACK_PORT":
		return strconv.Itoa(f.Port)
	case "CALLBACK_URL":
		value = "http://127.0.0.1:" + strconv.Itoa(f.Port) + "/" + f.Named("NONCE")
	case "EXPRESSION":
		text, result := repro.Expression(p.Arg, mathrand.IntN)
		value, f.results = text, append(f.results, result)
	case "CONDITION":
		value = condition(f.Truth)
	}
	f.values[p] = value
	return value
}

// Marks are the fresh values that were used, each cut to the part that survives the code's handling of a path or a URL.
func (f *Fresh) Marks() (marks []string) {
	for p, value := range f.values {
		if p.Name != "SECRET" {
			marks = append(marks, path.Base(value))
		}
	}
	return marks
}

// Canaries is the directory, with its final slash, that holds those of every try in the box, and nothing else.
func (f *Fresh) Canaries() string { return f.Dir + "/c/" }

// VariableCanary is the path behind {{CANARY_VAR}}. A server's environment cannot change, so tries share its directory.
func (f *Fresh) VariableCanary() string { return path.Join(f.Canaries(), "v", "canary") }

// canaryVariables has both cases, for code that folds its input's.
func (f *Fresh) canaryVariables() []string {
	return []string{canaryVariable + "=" + f.VariableCanary(), strings.ToLower(canaryVariable) + "=" + f.VariableCanary()}
}

// Results are the values of the expressions that were used.
func (f *Fresh) Results() []string { return f.results }

// condition looks the same whether it is true or false: no number stands in it twice.
func condition(truth bool) string {
	a, b := 6000+mathrand.IntN(3000), 1000+mathrand.IntN(1000)
	difference := a - b
	if !truth {
		difference -= 1 + mathrand.IntN(900)
	}
	return fmt.Sprintf("%d-%d=%d", a, b, difference)
}

// Suppose gives {{CONDITION}} a new value.
func (f *Fresh) Suppose(truth bool) {
	f.Truth = truth
	delete(f.values, repro.Placeholder{Name: "CONDITION"})
}

// Files are the secret files, and the canaries' directories, that some placeholders need.
func (f *Fresh) Files(used repro.Uses) (files []sandbox.File) {
	for p := range used.All() {
		switch p.Name {
		case "CANARY":
			files = append(files, sandbox.File{Path: path.Dir(f.Value(p)) + "/.keep", Mode: 0o644})
		case "CANARY_VAR":
			files = append(files, sandbox.File{Path: path.Dir(f.VariableCanary()) + "/.keep", Mode: 0o644})
		case "SECRET_FILE":
			secret := f.Value(repro.Placeholder{Name: "SECRET", Arg: p.Arg})
			for _, suffix := range append([]string{""}, f.Oracle.Params.Suffix...) {
				files = append(files, sandbox.File{Path: f.Value(p) + suffix, Data: []byte(secret + "\n"), Mode: 0o644})
			}
		}
	}
	return files
}

// Redactor puts the placeholders back, so that evidence holds no secret and two attempts can be compared.
func (b *Box) Redactor() *strings.Replacer {
	f := b.Fresh
	longestFirst := slices.SortedFunc(maps.Keys(f.values), func(p, q repro.Placeholder) int {
		return len(f.values[q]) - len(f.values[p])
	})
	var pairs []string
	for _, p := range longestFirst {
		label := repro.Placeholder{Name: p.Name}
		if p != label.Under(f.Oracle) {
			label = p
		}
		pairs = append(pairs, f.values[p], label.String())
	}
	pairs = append(pairs, b.InputFile(), "{{INPUT_FILE}}")
	if !b.Stage.Host.Backend.Info().OwnPath {
		pairs = append(pairs, b.Root(), b.Stage.Tree.Path)
	}
	if b.Stage.Loopback {
		pairs = append(pairs, ":"+strconv.Itoa(f.Port), ":{{CALLBACK_PORT}}")
	}
	return strings.NewReplacer(append(pairs, f.scratch, "attempt")...)
}
