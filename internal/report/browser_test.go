package report

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

// browser is one tab of a real Chromium, driven over the DevTools protocol on a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	// events holds what the page has said since it was opened, as JSON by method.
	events map[string][]string
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	testkit.Need(t, "chromium")
	home, err := os.MkdirTemp("", "chromium-")
	must(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir=" + home,
		"--host-resolver-rules=MAP * ~NOTFOUND",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	theirInput, commands, err := os.Pipe()
	must(t, err)
	replies, theirOutput, err := os.Pipe()
	must(t, err)
	chromium := exec.Command("chromium", args...)
	chromium.Env = append(os.Environ(), "HOME="+home)
	chromium.ExtraFiles = []*os.File{theirInput, theirOutput}
	must(t, chromium.Start())
	theirInput.Close()
	theirOutput.Close()
	t.Cleanup(func() {
		commands.Close() // Chromium ends when its pipe does.
		defer time.AfterFunc(10*time.Second, func() { _ = chromium.Process.Kill() }).Stop()
		_ = chromium.Wait()
		replies.Close()
		os.RemoveAll(home)
	})
	must(t, replies.SetReadDeadline(time.Now().Add(3*time.Minute)))
	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies), events: map[string][]string{}}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session, _ = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{})
	}
	return b
}

type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Result object
	Error  object
}

func (b *browser) receive() message {
	b.t.Helper()
	data, err := b.replies.ReadBytes(0)
	must(b.t, err)
	var m message
	must(b.t, json.Unmarshal(data[:len(data)-1], &m))
	b.events[m.Method] = append(b.events[m.Method], string(m.Params))
	return m
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	must(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	must(b.t, err)
	for {
		if reply := b.receive(); reply.ID == b.lastID {
			if reply.Error != nil {
				b.t.Fatalf("%s: %v", method, reply.Error)
			}
			return reply.Result
		}
	}
}

// open shows r's page. When the test ends, the page must have logged no error and asked for nothing but itself.
func (b *browser) open(t *testing.T, r *evidence.Report) {
	t.Helper()
	dir := t.TempDir()
	must(t, Write(dir, r))
	b.t = t
	clear(b.events)
	b.call("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: filepath.Join(dir, finding.HTMLFile)}).String()})
	for b.eval("document.readyState + location.protocol") != "completefile:" {
		time.Sleep(10 * time.Millisecond)
	}
	t.Cleanup(func() {
		for _, method := range []string{"Runtime.exceptionThrown", "Log.entryAdded"} {
			if events := b.events[method]; len(events) > 0 {
				t.Errorf("%s: %s", method, events)
			}
		}
		if requests := b.events["Network.requestWillBeSent"]; len(requests) != 1 {
			t.Errorf("requests: %s", requests)
		}
	})
}

// eval gives an expression's value as text, once the events that are queued have been handled.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	reply := b.call("Runtime.evaluate", object{
		"expression": "new Promise(requestAnimationFrame).then(() => new Promise(setTimeout)).then(() => String(" + expression + "))", "awaitPromise": true,
	})
	if failure := reply["exceptionDetails"]; failure != nil {
		b.t.Fatalf("%s: %v", expression, failure)
	}
	text, _ := reply["result"].(object)["value"].(string)
	return text
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// texts is the text of everything that a selector matches, joined by commas.
func texts(selector string) string {
	return "[...document.querySelectorAll('" + selector + "')].map(e => e.textContent)"
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.eval("document.querySelectorAll('" + selector + "').forEach(e => e.click())")
}

// press types keys; a carriage return is Enter.
func (b *browser) press(keys string) {
	b.t.Helper()
	for _, key := range strings.Split(keys, "") {
		name := strings.ReplaceAll(key, "\r", "Enter")
		b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": name, "text": key})
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": name})
	}
}
