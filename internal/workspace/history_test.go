package workspace

import (
	"os"
	"strings"
	"testing"
	"time"
)

// editionsOf gives what app.py held at each edition of a file, and before it.
func (p project) editionsOf(v *Revision, name string) (all []string) {
	read := func(past *Past) string {
		if past == nil {
			return "-"
		}
		data, _ := past.Read("app.py")
		return string(data)
	}
	for _, edition := range v.History(p.Context(), []string{name})(name) {
		all = append(all, strings.Join([]string{edition.Name, read(edition.Before), read(edition.At)}, " "))
	}
	return all
}

func TestHistory(t *testing.T) {
	top := committed(t, files{"api/app.py": "1", "api/proofs/old é.yml": "a"})
	p := top.sub("api")
	step := func(content files) { p.write(content); top.commit() }
	step(files{"app.py": "2"})
	step(files{"app.py": "3", "proofs/old é.yml": "b"})
	p.git("mv", "proofs/old é.yml", "proofs/p.yml")
	step(files{"app.py": "4"})
	committed := []string{"proofs/old é.yml 2 3", "proofs/old é.yml - 1"}
	wantList(t, p.editionsOf(p.head(), "proofs/p.yml"), committed...)

	p.write(files{"app.py": "5", "proofs/p.yml": "c", "proofs/new.yml": "d"})
	wantList(t, p.editionsOf(p.head(), "proofs/p.yml"), append([]string{"proofs/p.yml 4 5"}, committed...)...)
	wantList(t, p.editionsOf(p.head(), "proofs/new.yml"), "proofs/new.yml 4 5")
	base, _ := p.against("HEAD~2")
	wantList(t, p.editionsOf(base, "proofs/old é.yml"), committed[1])

	shallow := plain(t, nil)
	shallow.git("clone", "-q", "--depth=1", "--no-local", top.dir, ".")
	wantList(t, p.editionsOf(shallow.sub("api").head(), "proofs/p.yml"), "proofs/p.yml - -")
}

func TestMergeBase(t *testing.T) {
	p := committed(t, files{"a": "1"})
	fork := p.head().ID
	p.write(files{"a": "2"})
	tip := p.commit()
	p.git("checkout", "-q", "-b", "topic", fork)
	p.write(files{"b": "1"})
	p.commit()
	behind := p.open().MergeBase(t.Context(), tip)
	p.git("merge", "-q", "--no-commit", tip)
	wantList(t, []string{behind, p.open().MergeBase(t.Context(), tip)}, fork, tip)
}

func TestAProjectThatMovesKeepsItsBase(t *testing.T) {
	top := committed(t, files{"old/a": "1", "old/b": "2", "old/c": "3", "README": "4"})
	top.write(files{"moved/a": "1", "moved/b": "2", "moved/c": "edited", "copied/README": "4"})
	top.remove("old")
	top.commit()
	base, diff := top.sub("moved").against("HEAD~")
	wantFiles(t, top.workspace(base), files{"a": "1", "b": "2", "c": "3"})
	wantList(t, diff.TrackedFiles(), "../copied/README", "c")
	base, _ = top.sub("copied").against("HEAD~")
	wantNames(t, top.workspace(base))
}

func TestAlsoAt(t *testing.T) {
	p := committed(t, files{"old.py": "1", "kept.py": "2"})
	p.remove("old.py")
	p.write(files{"pkg/new.py": "edited", "added.py": "3"})
	base, _ := p.against("HEAD")
	renamed, err := base.AlsoAt(t.Context(), map[string]string{"old.py": "pkg/new.py", "kept.py": "old.py"})
	p.ok(err)
	wantFiles(t, p.workspace(renamed), files{"old.py": "1", "pkg/new.py": "1", "kept.py": "2"})
}

func TestEditedSince(t *testing.T) {
	p := committed(t, files{"put back": "1", "removed": "1", "same": "1", "ahead": "1", ".gitignore": "*.log", "swapped/a": "1", "kept/a": "1"})
	p.ok(os.Chtimes(p.path("ahead"), time.Time{}, time.Now().Add(time.Hour)))
	head, start := p.head(), time.Now()
	time.Sleep(20 * time.Millisecond) // The file system's clock is coarser than ours.
	p.write(files{"put back": "1", "new/added": "1", "kept/ignored.log": "1"})
	p.ok(os.Rename(p.path("swapped"), p.path("aside")))
	p.ok(os.Rename(p.path("aside"), p.path("swapped")))
	p.remove("removed")
	wantList(t, head.EditedSince(t.Context(), start), "new/added", "put back", "removed", "swapped")
}
