package workspace

import (
	"strings"
	"testing"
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
