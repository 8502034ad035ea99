//go:build unix

package docs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

type page struct {
	name      string
	scenarios []scenario
	// elsewhere holds the blocks that name the test which runs them.
	elsewhere []reference
	// unrun holds the line of each block of commands that nothing runs.
	unrun []int
}

type scenario struct {
	name, from string
	needs      []string
	slow       bool
	steps      []step
}

// step writes text to file or, if there is none, runs it.
type step struct {
	line       int
	file, text string
	output     []string
	exit       int
}

type reference struct {
	line int
	test string
}

func pages(t *testing.T) (found []page) {
	project := os.DirFS(testkit.ProjectRoot())
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		names, _ := fs.Glob(project, pattern)
		if len(names) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, name := range names {
			text, err := fs.ReadFile(project, name)
			if err != nil {
				t.Fatal(err)
			}
			page, err := readPage(string(text))
			if err != nil {
				t.Fatalf("%s:%v", name, err)
			}
			page.name = name
			found = append(found, page)
		}
	}
	return found
}

type pageReader struct {
	page
	// current is nil outside a scenario.
	current *scenario
}

func readPage(text string) (page, error) {
	var r pageReader
	opening := regexp.MustCompile("^( *)(```+|~~~+)([^`]*)$")
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		var err error
		line := i + 1
		if mark, isMark := strings.CutPrefix(strings.TrimSpace(lines[i]), "<!-- test: "); isMark {
			err = r.readMark(strings.TrimSuffix(mark, " -->"), line)
		} else if fence := opening.FindStringSubmatch(lines[i]); fence != nil {
			length := slices.Index(lines[line:], fence[1]+fence[2])
			if length < 0 {
				return page{}, fmt.Errorf("%d: the block never ends", line)
			}
			var body []string
			for _, text := range lines[line : line+length] {
				body = append(body, strings.TrimPrefix(text, fence[1]))
			}
			err = r.readBlock(strings.Fields(fence[3]), body, line)
			i += length + 1
		}
		if err != nil {
			return page{}, fmt.Errorf("%d: %w", line, err)
		}
	}
	return r.page, nil
}

func (r *pageReader) readMark(mark string, line int) error {
	switch verb, rest, _ := strings.Cut(mark, " "); {
	case verb == "start":
		name, from, _ := strings.Cut(rest, " ")
		r.scenarios = append(r.scenarios, scenario{name: name, from: from})
		r.current = &r.scenarios[len(r.scenarios)-1]
	case r.current == nil:
		return fmt.Errorf("the mark %q is outside a scenario; put a start before it", verb)
	case verb == "needs":
		r.current.needs = append(r.current.needs, strings.Fields(rest)...)
	case verb == "slow":
		r.current.slow = true
	case verb == "run":
		r.current.steps = append(r.current.steps, step{line: line, text: rest})
	case verb == "stop":
		r.current = nil
	default:
		return fmt.Errorf("unknown mark %q; test/docs lists the marks", verb)
	}
	return nil
}

func (r *pageReader) readBlock(info, body []string, line int) error {
	if len(info) == 0 {
		return errors.New("the block has no language; give it sh, console or, if it holds no command, text")
	}
	options := map[string]string{}
	for _, word := range info[1:] {
		key, value, _ := strings.Cut(word, "=")
		options[key] = value
	}
	steps := []step{{line: line + 1, file: options["file"], text: strings.Join(body, "\n") + "\n"}}
	switch language := info[0]; {
	case options["file"] != "":
	case !holdsCommands(language, body):
		return nil
	case options["by"] != "":
		r.elsewhere = append(r.elsewhere, reference{line, options["by"]})
		return nil
	case r.current == nil || language != "sh" && language != "console":
		r.unrun = append(r.unrun, line)
		return nil
	case language == "console":
		steps = readConsole(body, line+1)
	}
	if r.current == nil {
		return errors.New("the file is outside a scenario; put a start before it")
	}
	err := expectExits(steps, options["exit"])
	r.current.steps = append(r.current.steps, steps...)
	return err
}

func holdsCommands(language string, body []string) bool {
	return slices.Contains(strings.Fields("sh console bash zsh fish shell shell-session shellsession powershell"), strings.ToLower(language)) ||
		slices.ContainsFunc(body, func(line string) bool { return strings.HasPrefix(line, "$ ") })
}

// expectExits gives the last steps the codes of a list such as "1,3".
func expectExits(steps []step, list string) error {
	codes := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	for i, text := range codes {
		code, err := strconv.Atoi(text)
		if err != nil || len(codes) > len(steps) {
			return fmt.Errorf("exit=%s must be numbers, and no more than the block has commands", list)
		}
		steps[len(steps)-len(codes)+i].exit = code
	}
	return nil
}

func readConsole(lines []string, firstLine int) (steps []step) {
	for i, line := range lines {
		switch last := len(steps) - 1; {
		case strings.HasPrefix(line, "$ ") || last < 0:
			steps = append(steps, step{line: firstLine + i, text: strings.TrimPrefix(line, "$ ")})
		case strings.HasSuffix(steps[last].text, `\`):
			steps[last].text += "\n" + line
		case strings.TrimSpace(line) != "" && strings.TrimSpace(line) != "...":
			steps[last].output = append(steps[last].output, line)
		}
	}
	return steps
}

// readSample reads a page in which ' stands for a backtick and | for a line's end.
func readSample(text string) (page, error) {
	return readPage(strings.NewReplacer("'", "`", "|", "\n").Replace(text))
}

func TestReadPage(t *testing.T) {
	got, err := readSample(`'''sh
before the start
'''
<!-- test: start one examples/x -->
<!-- test: needs git -->
<!-- test: slow -->
'''text file=a.txt
hello
'''
  '''console exit=1,3
  $ cat a.txt
  hello
  $ false
  $ exit 3
  '''
'''sh by=test/x:TestY
another test runs this
'''
<!-- test: stop -->
'''sh
after the stop
'''`)
	want := page{
		scenarios: []scenario{{name: "one", from: "examples/x", needs: []string{"git"}, slow: true, steps: []step{
			{line: 8, file: "a.txt", text: "hello\n"}, {line: 11, text: "cat a.txt", output: []string{"hello"}},
			{line: 13, text: "false", exit: 1}, {line: 14, text: "exit 3", exit: 3},
		}}},
		elsewhere: []reference{{16, "test/x:TestY"}},
		unrun:     []int{1, 20},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNoBlockOfCommandsGoesUnnoticed(t *testing.T) {
	for text, want := range map[string]bool{
		"'''console|$ ls|'''":                     true,
		"'''sh untested|ls|'''":                   true,
		"'''sh by=|ls|'''":                        true,
		"~~~sh|ls|~~~":                            true,
		"1. Run:|   '''sh|   ls|   '''":           true,
		"<!-- test: start a -->|'''bash|ls|'''":   true,
		"<!-- test: start a -->|'''text|$ ls|'''": true,
		"<!-- test: start a -->|'''sh|ls|'''":     false,
		"'''yaml|run: ls|'''":                     false,
		"''''markdown|'''sh|ls|'''|''''":          false,
	} {
		if got, err := readSample(text); err != nil || (len(got.unrun) > 0) != want {
			t.Errorf("%s: unrun blocks at %v, %v", text, got.unrun, err)
		}
	}
}

func TestMistakenMarksAreErrors(t *testing.T) {
	for text, want := range map[string]string{
		"'''|ls|'''":            "1: the block has no language",
		"'''sh|ls":              "1: the block never ends",
		"<!-- test: run ls -->": "1: the mark \"run\" is outside",
		"'''text file=a|'''":    "1: the file is outside",
		"<!-- test: start a -->|<!-- test: skip -->":   "2: unknown mark",
		"<!-- test: start a -->|'''sh exit=x|ls|'''":   "2: exit=x",
		"<!-- test: start a -->|'''sh exit=1,1|ls|'''": "2: exit=1,1",
	} {
		if _, err := readSample(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
