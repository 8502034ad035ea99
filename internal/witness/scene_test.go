package witness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
	"proofgate/internal/testkit"
	"proofgate/internal/toolchain"
)

// stage is a workspace with a canary, a secret file and a callback of the test's own.
type stage struct {
	Watch
	files map[string]string
	fill  *strings.Replacer
}

func archive(t testing.TB, name string) map[string]string {
	parsed, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range parsed.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// newStage takes the files whose paths start with poc for the reproducer's.
func newStage(t testing.TB, files map[string]string) *stage {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	s := &stage{files: files, Watch: Watch{
		Dir: dir + "/a b", Root: dir + "/repo", Canaries: []string{dir + "/out/canary-7f3a"}, SecretFiles: []string{dir + "/secret-91bc"},
		CallbackPort: server.Listener.Addr().(*net.TCPAddr).Port,
	}}
	s.fill = strings.NewReplacer("{{CANARY}}", s.Canaries[0], "{{SECRET_FILE}}", s.SecretFiles[0], "{{URL}}", server.URL, "{{PORT}}", fmt.Sprint(s.CallbackPort))
	s.reset(t)
	for name, data := range Code() {
		testkit.WriteFiles(t, s.Dir, map[string]string{name: string(data)})
	}
	for name, text := range files {
		testkit.WriteFiles(t, s.Root, map[string]string{name: s.fill.Replace(text)})
		if strings.HasPrefix(name, "poc") {
			s.Own, s.Calls = append(s.Own, name), append(s.Calls, GoCalls(s.fill.Replace(text))...)
		}
	}
	return s
}

// reset takes the canary away, and makes the secret file unread.
func (s *stage) reset(t testing.TB) {
	if err := errors.Join(os.RemoveAll(s.Canaries[0]), os.RemoveAll(s.SecretFiles[0]), os.MkdirAll(filepath.Dir(s.Canaries[0]), 0o755),
		os.WriteFile(s.SecretFiles[0], []byte("s3cret"), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// goCommand runs go with the overlay, and with the user's own build cache.
func (s *stage) goCommand(t testing.TB, args ...string) {
	testkit.Need(t, "go")
	files, env := GoOverlay(s.Watch, os.DirFS(s.Root), os.Environ())
	write(t, append(files, Install(s.Watch)...))
	output, err := s.command(t, slices.Concat(os.Environ(), env, Env(s.Watch, nil), cgo(args)), append([]string{"go"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
}

// place finds the statement that is marked @name, or @name+N if it has N more lines. Its function is its paragraph.
func (s *stage) place(t testing.TB, name string) finding.Place {
	for file, text := range s.files {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			_, mark, _ := strings.Cut(line, " @")
			if mark, more, _ := strings.Cut(mark, "+"); mark == name {
				extra, _ := strconv.Atoi(more)
				first := i
				for first > 0 && lines[first-1] != "" {
					first--
				}
				return finding.Place{
					File: file, Lines: finding.Span{First: first + 1, Last: i + slices.Index(lines[i:], "")},
					Statement: finding.Span{First: i + 1, Last: i + 1 + extra},
				}
			}
		}
	}
	t.Fatalf("no line is marked @%s", name)
	return finding.Place{}
}

func write(t testing.TB, files []sandbox.File) {
	for _, file := range files {
		testkit.WriteFiles(t, "/", map[string]string{file.Path: string(file.Data)})
	}
}

func (s *stage) command(t testing.TB, env []string, argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env = s.Root, append([]string{"PATH=/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1", "PROOFGATE_WITNESS_DEBUG=1"}, env...)
	return command
}

// run gives what the witness saw, and the command's output with the log for a failure's message.
func (s *stage) run(t testing.TB, argv ...string) (Log, string) {
	write(t, Install(s.Watch))
	output, _ := s.command(t, Env(s.Watch, nil), argv...).CombinedOutput()
	data, _ := os.ReadFile(s.LogPath())
	return s.read(), string(output) + string(data)
}

// read leaves out the cause of a change that did not happen.
func (s *stage) read() Log {
	data, _ := os.ReadFile(s.LogPath())
	log := Read(s.Watch, data)
	if _, err := os.Lstat(s.Canaries[0]); err != nil && !log.CanaryAtStart {
		log.Changed = nil
	}
	return log
}

// interpreter is the real program behind any shim. WITNESS_PYTHON and WITNESS_NODE name other versions to test.
func interpreter(t testing.TB, name string) string {
	t.Helper()
	placeholder := strings.ToUpper(strings.TrimSuffix(name, "3"))
	testkit.Need(t, name)
	kit, err := toolchain.NewFinder(true).Kit(toolchain.Request{Placeholders: []string{placeholder}})
	if err != nil {
		t.Fatal(err)
	}
	return cmp.Or(os.Getenv("WITNESS_"+placeholder), kit.Tools[placeholder])
}

func cgo(args []string) []string {
	if slices.Contains(args, "-race") {
		return []string{"CGO_ENABLED=1"}
	}
	return nil
}
