package repro

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"proofgate/internal/decode"
)

// Load reads every reproducer under a proofs directory, sorted by path. label is what paths start with.
// Whatever looks like a proof and cannot run as one is an entry with Err. A missing directory has no entries.
func Load(fsys fs.FS, label string) ([]Entry, error) {
	listing, err := fs.ReadDir(fsys, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, unreadable(label, err)
	}
	l := loader{fsys: fsys, label: label, entries: map[string]Entry{}, inputs: map[string]bool{}}
	l.loadFolder(".", listing)
	l.reportStrays()
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(l.entries)) {
		entries = append(entries, l.entries[name])
	}
	return entries, nil
}

// loader names files by their path in fsys.
type loader struct {
	fsys    fs.FS
	label   string
	entries map[string]Entry
	// inputs are the files that some reproducer's {file:} names; strays are those that are no document.
	inputs map[string]bool
	strays []string
}

func (l *loader) labelOf(name string) string {
	if l.label == "" {
		return name
	}
	return strings.TrimSuffix(l.label, "/") + "/" + name
}

func isDocument(name string) bool {
	return slices.Contains([]string{".yml", ".yaml", ".json"}, strings.ToLower(path.Ext(name))) && !strings.HasPrefix(name, ".")
}

func isFolderProof(name string) bool {
	return isDocument(name) && strings.EqualFold(strings.TrimSuffix(name, path.Ext(name)), "proof")
}

func (l *loader) loadFolder(dir string, listing []fs.DirEntry) {
	if i := slices.IndexFunc(listing, func(e fs.DirEntry) bool { return !e.IsDir() && isFolderProof(e.Name()) }); i >= 0 && dir != "." {
		l.loadDocument(path.Join(dir, listing[i].Name()), true)
		return
	}
	for _, item := range listing {
		switch name := path.Join(dir, item.Name()); {
		case isClutter(item.Name()):
		case item.IsDir():
			if inner, err := fs.ReadDir(l.fsys, name); err != nil {
				l.refuse(name, nil, unreadable(l.labelOf(name), err))
			} else {
				l.loadFolder(name, inner)
			}
		case isDocument(item.Name()), !item.Type().IsRegular():
			l.loadDocument(name, false)
		default:
			l.strays = append(l.strays, name)
		}
	}
}

func (l *loader) loadDocument(name string, ownsFolder bool) {
	dir, label := path.Dir(name), l.labelOf(name)
	data, err := readRegular(l.fsys, name, label, MaxDocumentBytes)
	var sub fs.FS
	if err == nil {
		sub, err = fs.Sub(l.fsys, dir)
	}
	if err != nil {
		l.refuse(name, nil, err)
		return
	}
	beside := newFolder(sub, label, ownsFolder)
	l.entries[name] = parse(label, data, beside)
	for input := range beside.inputs {
		l.inputs[path.Join(dir, input)] = true
	}
	// A portable or broken reproducer has not read its folder. Its own entry has the error, if that matters.
	contents, _ := beside.readAll()
	for other, content := range contents {
		if isDocument(path.Base(other)) && LooksLikeProof(other, content) {
			l.misplaced(path.Join(dir, other), content, "this reproducer is in the folder of "+decode.Quote(label)+", so it would not run", "give it a folder of its own")
		}
	}
}

// reportStrays runs last, when it is known which files the reproducers use.
func (l *loader) reportStrays() {
	for name := range l.inputs {
		if entry, loaded := l.entries[name]; loaded && entry.Err != nil {
			if data, err := readRegular(l.fsys, name, name, MaxInputBytes); err == nil && !LooksLikeProof(name, data) {
				delete(l.entries, name)
			}
		}
	}
	reported := map[string]bool{}
	for _, name := range l.strays {
		data, err := readRegular(l.fsys, name, l.labelOf(name), MaxTotalBytes)
		switch dir := path.Dir(name); {
		case l.inputs[name]:
		case err == nil && LooksLikeProof(name, data):
			l.misplaced(name, data, "this looks like a reproducer, but would not run under this name", "name it NAME.yml, or move it out of the proofs folder")
		case isScript(name) && !reported[dir] && !l.isUsed(name):
			reported[dir] = true
			l.misplaced(name, data, "no reproducer uses this script", "put it in a folder with a proof.yml, or move it out of the proofs folder")
		}
	}
}

// isUsed reports whether a reproducer in a folder above the script, or beside it, runs it from the repository.
func (l *loader) isUsed(script string) bool {
	for name, entry := range l.entries {
		relative, below := strings.CutPrefix("./"+script, strings.TrimSuffix("./"+name, path.Base(name)))
		if r := entry.Reproducer; below && r != nil && r.Files[relative] == nil && r.mentions(strings.TrimSuffix(relative, path.Ext(relative))) {
			return true
		}
	}
	return false
}

func isScript(name string) bool {
	return slices.Contains(strings.Fields(".py .js .mjs .cjs .ts .mts .go .c .cc .cpp .java .cs .sh .rb .pl .php .rs"), strings.ToLower(path.Ext(name)))
}

// LooksLikeProof tells a reproducer, even one with a mistake, from another kind of document.
func LooksLikeProof(name string, data []byte) bool {
	root, err := parseDocument(name, data)
	return err == nil && (root.Get("run").Given() || root.Get("requests").Given()) && root.Get("oracle").Given()
}

func (l *loader) misplaced(name string, data []byte, message, remedy string) {
	l.refuse(name, data, &decode.Error{File: l.labelOf(name), Message: message, Remedy: remedy})
}

func (l *loader) refuse(name string, data []byte, err error) {
	entry := Parse(l.labelOf(name), data, nil)
	entry.Reproducer, entry.Err = nil, err
	l.entries[name] = entry
}
