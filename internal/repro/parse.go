package repro

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
)

// Parse reads one reproducer. beside is the folder that holds it, or nil if there is none.
// Inputs given as {file: PATH} come from there, and, if name ends in proof.yml, .yaml or .json, so do further files.
func Parse(name string, data []byte, beside fs.FS) Entry {
	return parse(name, data, newFolder(beside, name, isFolderProof(path.Base(name))))
}

func parse(name string, data []byte, beside *folder) Entry {
	entry := Entry{Path: name}
	r := &reader{name: name, beside: beside, used: map[string]decode.Value{}}
	if r.root, entry.Err = parseDocument(name, data); entry.Err == nil {
		r.read()
		entry.Link, entry.Err = r.out.Link, r.root.Err()
	}
	// An unfinished reproducer has other mistakes too, and this one explains them.
	entry.Err = cmp.Or(checkFinished(name, data), r.besideErr, entry.Err)
	entry.Checksum = beside.checksum(data)
	if entry.Err == nil {
		r.out.seal(r.selfContained())
		entry.Reproducer = &r.out
	}
	return entry
}

func parseDocument(name string, data []byte) (decode.Value, error) {
	if len(data) > MaxDocumentBytes {
		return decode.Value{}, decode.TooLarge(name, MaxDocumentBytes)
	}
	root, err := decode.Parse(name, data)
	if err == nil && !root.IsMap() {
		err = &decode.Error{File: name, Line: root.Line(), Message: "the file holds no reproducer", Remedy: "write one map, with at least run and oracle; proofgate new writes one"}
	}
	return root, err
}

func checkFinished(name string, data []byte) error {
	data = decode.Text(data)
	at := bytes.Index(data, []byte(FillInMarker))
	if at < 0 {
		return nil
	}
	return &decode.Error{
		File: name, Line: decode.LineAt(data, at), Message: "the reproducer is not finished",
		Remedy: "fill in each line marked " + FillInMarker + ", and remove the marks",
	}
}

// reader takes one document apart. Mistakes are recorded in root.
type reader struct {
	name   string
	root   decode.Value
	beside *folder
	out    Reproducer
	// besideErr is a mistake whose place is in a file beside the document.
	besideErr error
	// used has, for each placeholder's name, the first place where a command or file holds it.
	used map[string]decode.Value
	// inputThroughExec says that {{INPUT}} is in an argv or a variable.
	inputThroughExec bool
	// inputCopies counts the uses of {{INPUT}}, each of which holds the whole input.
	inputBytes, inputCopies int
}

// ignoredKeys hold claims about the result, which only a run can earn.
var ignoredKeys = []string{"verdict", "verification", "verified", "state", "tier", "proofTier", "outcome"}

var nativeKeys = []string{
	"finding", "findingId", "match", "targets", "lang", "files", "pin", "build", "setup", "run", "attacks", "benign",
	"requests", "login", "service", "sink", "oracle", "watch", "env", "network", "description", "$schema",
}

func (r *reader) read() {
	root, out := r.root, &r.out
	if out.Portable = root.Get("schema").Given(); out.Portable {
		r.readPortable()
	} else {
		root.KeysIgnoring(ignoredKeys, nativeKeys...)
		r.readLink()
		out.Targets, out.Pin = r.paths(root.Get("targets")), r.paths(root.Get("pin"))
	}
	out.Callback = decode.Choice(root.Get("network"), "none", "none", "callback") == "callback"
	out.Lang = r.lang(root.Get("lang"))
	out.Build, out.Setup = r.argv(root.Get("build")), r.argv(root.Get("setup"))
	r.readAttack()
	out.Env = r.env(root.Get("env"))
	out.SinkInReproducer = decode.Choice(root.Get("sink"), "", "reproducer") != ""
	r.readServices()
	r.readWatch()
	r.readOracle()
	r.readFiles()
	r.readInputs()
	r.addFilesBeside()
	r.checkFiles()
	r.checkFilledSize()
	r.checkCoherent()
}

func (r *reader) lang(v decode.Value) string {
	word := strings.ToLower(v.Word())
	if word != "" && !slices.Contains(Languages(), word) {
		v.Fail("unknown language "+decode.Quote(word), decode.Suggest(word, Languages())+". For any other, leave lang out and name its programs in the policy's workspace.tools")
	}
	return word
}

// checkPlaceholders returns the placeholders of a text that stands at v.
func (r *reader) checkPlaceholders(v decode.Value, text string) []Placeholder {
	var found []Placeholder
	for token := range tokens(text) {
		if !v.Check(r.checkToken(token)) {
			break
		}
		if token.live() {
			found = append(found, token.Placeholder)
		}
	}
	return found
}

func (r *reader) checkToken(t token) error {
	if t.live() && t.known() && strings.HasPrefix(t.Name, "CALLBACK_") && !r.out.Callback {
		return decode.Problem(t.source+" needs the runner's listener", "add network: callback")
	}
	return t.check(r.out.Portable)
}

// use is checkPlaceholders for a text that reaches the code under test.
func (r *reader) use(v decode.Value, text string) []Placeholder {
	found := r.checkPlaceholders(v, text)
	for _, placeholder := range found {
		if placeholder.Name == "INPUT" {
			r.inputCopies++
		}
		if _, seen := r.used[placeholder.Name]; !seen {
			r.used[placeholder.Name] = v
		}
	}
	return found
}

// execString reads an argument or a variable's value.
func (r *reader) execString(v decode.Value) string {
	text := v.Literal()
	if slices.Contains(r.use(v, text), Placeholder{Name: "INPUT"}) {
		r.inputThroughExec = true
	}
	return text
}

func (r *reader) argv(v decode.Value) []string {
	var argv []string
	for i, item := range ArgvItems(v) {
		argv = append(argv, r.execString(item))
		item.Check(checkArg(i, argv[i]))
	}
	return argv
}

// command is an argv that cannot be left out.
func (r *reader) command(v decode.Value) []string {
	argv := r.argv(v)
	if len(argv) == 0 {
		v.Fail("a command is required", `give one, such as ["{{PYTHON}}", poc.py]`)
	}
	return argv
}

func (r *reader) env(v decode.Value) map[string]string {
	env := map[string]string{}
	for name, value := range v.Members() {
		env[name] = r.execString(value)
		value.Check(checkVariable(name, env[name]))
	}
	return env
}

func (r *reader) paths(v decode.Value) []string {
	var paths []string
	for _, item := range atMost(v, MaxListItems) {
		if name := item.Literal(); item.Check(r.checkPath(name)) && !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// isText tells the files whose placeholders are checked and filled from those that are only bytes.
func isText(content []byte) bool { return utf8.Valid(content) }
