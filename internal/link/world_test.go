package link_test

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/ingest"
	"proofgate/internal/link"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// tree is a revision in memory. Its *.yml files are proofs, and f.json holds its committed findings.
type tree map[string]string

func (t tree) Owns(name string) bool { _, has := t[name]; return has }

func (t tree) Has(name string) bool { return t.Owns(name) }

func (t tree) Source(name string) ([]byte, error) { return t.Pinned(name) }

func (t tree) Pinned(name string) ([]byte, error) {
	if !t.Owns(name) {
		return nil, errors.New("no such file")
	}
	if path.Ext(name) == ".json" {
		return []byte(`{"findings": [` + t[name] + `]}`), nil
	}
	return []byte(t[name]), nil
}

// with gives a copy with these files changed. An empty one is removed.
func (t tree) with(edits tree) tree {
	edited := maps.Clone(t)
	maps.Copy(edited, edits)
	maps.DeleteFunc(edited, func(_, text string) bool { return text == "" })
	return edited
}

func (t tree) side(tb testing.TB, origin evidence.Origin) link.Side {
	side := link.Side{Tree: t, Sources: place.NewSources(t.Source), Findings: []ingest.File{}}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if strings.HasSuffix(name, ".yml") {
			side.Proofs = append(side.Proofs, link.Proof{Entry: repro.Parse(name, []byte(t[name]), nil), Origin: origin})
		} else if name == "f.json" || name == scanned {
			data, _ := t.Source(name)
			file, err := ingest.Read(name, data, "")
			if err != nil {
				tb.Fatal(err)
			}
			side.Findings = append(side.Findings, file)
		}
	}
	return side
}

// change takes a removed file for renamed if an added one has its content.
type change struct{ base, head tree }

func (c change) Files() []string {
	names := slices.Sorted(maps.Keys(c.base.with(c.head)))
	return slices.DeleteFunc(names, func(name string) bool { return !c.Changed(name) })
}

func (c change) Changed(name string) bool { return c.base[name] != c.head[name] }

func (c change) TrackedFiles() []string { return c.Files() }

func (c change) Reinstalls(string) bool { return false }

func (c change) RenamedTo(name string) (string, bool) {
	for _, added := range c.Files() {
		if !c.head.Owns(name) && !c.base.Owns(added) && c.head[added] == c.base[name] {
			return added, true
		}
	}
	return "", false
}

// scanned is a findings file that git does not track.
const scanned = "scan.json"

// history lists the editions of a file in commits, the oldest first. A nil commit is where a shallow clone ends.
func history(commits []tree) func(name string) []workspace.Edition {
	pasts := make([]*workspace.Past, len(commits)+1)
	for i, commit := range commits {
		if commit != nil {
			pasts[i+1] = &workspace.Past{Read: commit.Source, Differs: change{commit, commits[len(commits)-1]}.Files}
		}
	}
	return func(name string) (editions []workspace.Edition) {
		for i := len(commits) - 1; i >= 0 && commits[i].Owns(name); i-- {
			if i > 0 && commits[i-1] == nil {
				return append(editions, workspace.Edition{Name: name})
			} else if i == 0 || commits[i][name] != commits[i-1][name] {
				editions = append(editions, workspace.Edition{Name: name, At: pasts[i+1], Before: pasts[i]})
			}
		}
		return editions
	}
}

// alone is a run on the last of some commits, with no base. The id "waived" is waived.
func alone(tb testing.TB, commits ...tree) link.Input {
	in := link.Input{
		Head:    commits[len(commits)-1].side(tb, evidence.OriginCommitted),
		Waived:  func(id string) bool { return id == "waived" },
		Tracked: func(path string) string { return strings.TrimPrefix(path, scanned) },
	}
	in.Head.History = history(commits)
	return in
}

// compared has the commit before the last as its base.
func compared(tb testing.TB, commits ...tree) link.Input {
	in, earlier := alone(tb, commits...), commits[:len(commits)-1]
	base, head := earlier[len(earlier)-1], commits[len(commits)-1]
	in.Base, in.Change = base.with(tree{scanned: head[scanned]}).side(tb, evidence.OriginBase), change{base, head}
	in.Base.History = history(earlier)
	return in
}

func planOf(in link.Input) link.Plan { return link.New(in).Link() }

// reproducer is a valid proof under the given lines.
func reproducer(lines ...string) string {
	return strings.Join(lines, "\n") + "\nrun: [sh, poc.sh, '{{INPUT}}']\nattacks: ['x; touch {{CANARY}}']\noracle: {type: command_execution}\n"
}

// describe writes each finding on a line, with its marks and the versions that answer for it.
func describe(plan link.Plan) string {
	var lines []string
	for _, it := range plan.Items {
		words := append([]string{it.ID, string(it.Severity)}, it.Classes...)
		for mark, has := range map[string]bool{"!": it.AlwaysMatters, "=": it.Untouched} {
			if has {
				words = append(words, mark)
			}
		}
		slices.Sort(words[2:])
		for _, c := range it.Cases {
			for _, v := range c.Versions() {
				word := fmt.Sprintf("%s:%s%v", map[bool]string{true: "head", false: "base"}[v == c.Head], v.Path, v.Targets)
				if v.Invalid != nil {
					word += "invalid"
				}
				if v.Item == it {
					words = append(words, word)
				}
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}
