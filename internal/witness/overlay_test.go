package witness

import (
	"fmt"
	"go/parser"
	"go/token"
	"strings"
	"testing"
	"testing/fstest"

	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

func TestGoInsertionsNest(t *testing.T) {
	short := strings.NewReplacer("_proofgate.At(7)", "0", "_proofgate.", "@")
	for statement, want := range map[string]string{
		`os.Open(r.FormValue("a") + ".txt")`: `os.Open(@Sink("read", "os.Open", @Use(0, r.FormValue("a")) + ".txt"))`,
		`w.Write([]byte(r.FormValue("a")))`:  `}; (@Reply{Place: 0, To: w}).Write([]byte(@Use(0, r.FormValue("a"))))`,
		`exec.Command(r.Host).Run()`:         `}; @Cmd(exec.Command(r.Host)).Run()`,
		`c := exec.Command(r.Host)`:          `(exec.Command(r.Host)); if @Ended(0) { if @Racing { @Made(0, "", &c) } else { @Made(0, "", c) } }`,
	} {
		source := "package p\nimport (\"net/http\"; \"os\"; \"os/exec\")\nfunc f(w http.ResponseWriter, r *http.Request) {\n" + statement + "\n}\n"
		place := finding.Place{File: "p.go", Lines: finding.Span{First: 3, Last: 5}, Statement: finding.Span{First: 4, Last: 4}}
		tree := fstest.MapFS{"go.mod": {Data: []byte("module m\ngo 1.22\n")}, "p.go": {Data: []byte(source)}}
		text := parseGo(tree, "p.go").instrument(map[uint64]finding.Place{7: place}, nil)
		_, err := parser.ParseFile(token.NewFileSet(), "p.go", text, 0)
		if got := short.Replace(strings.Split(text, "\n")[3]); err != nil || !strings.HasSuffix(got, want) {
			t.Errorf("%s became %s (%v), want it to end in %s", statement, got, err, want)
		}
	}
}

func TestGoProofsOfOneModuleCompileAlike(t *testing.T) {
	tree := fstest.MapFS{"go.mod": {Data: []byte("module m\n")}, "p.go": {Data: []byte("package p\nfunc F(s string) {}\nfunc G(s string) {}\n")}}
	f := Hooks{[]finding.Place{{File: "p.go", Lines: finding.Span{First: 2, Last: 2}}}, []string{"F"}}
	g := Hooks{[]finding.Place{{File: "p.go", Lines: finding.Span{First: 3, Last: 3}}}, []string{"G"}}
	built := func(own, dormant Hooks) string {
		w := Watch{Places: own.Places, Calls: own.Calls, Dormant: dormant}
		files, _ := GoOverlay(w, tree, nil)
		return fmt.Sprint(GoKey(w, tree), files)
	}
	if built(f, Merged(f, g)) != built(g, Merged(g, f)) {
		t.Error("with the same hooks, the builds differ")
	}
	if GoKey(Watch{Places: f.Places}, tree) == GoKey(Watch{Places: g.Places}, tree) {
		t.Error("with other hooks, the builds have one key")
	}
}

// The witness reads what another goroutine is writing under a lock, before the program takes that lock itself.
func TestGoGivesValuesUnderTheRaceDetectorAndIsNoRace(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "cc")
	s := newStage(t, map[string]string{"go.mod": "module m\ngo 1.22\n", "app.go": `package main

import "sync"

type store struct {
	sync.Mutex
	names []string
	last  any
	index map[string]int
}

func (s *store) add(name string) {
	s.Lock() // @lock
	defer s.Unlock()
	s.names, s.last, s.index[name] = append(s.names, name+"!"), name+"?", 1 // @add
}
`, "poc.go": `package main

import ("os"; "time")

func main() {
	s := &store{index: map[string]int{}}
	go s.add("first")
	time.Sleep(100 * time.Millisecond)
	s.add(os.Args[1])
}
`})
	s.Input, s.Places = "the input", []finding.Place{s.place(t, "lock"), s.place(t, "add")}
	s.goCommand(t, "build", "-race", "-o", "poc", ".")
	log, shown := s.run(t, "./poc", s.Input)
	if got := facts(log, 1, s.Input); got != "entered ran arrived" || !log.Visits[0].Values.Hold("first!") || strings.Contains(shown, "DATA RACE") {
		t.Errorf("got %q\n%s", got, shown)
	}
}
