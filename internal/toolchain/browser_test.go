//go:build linux

package toolchain

import (
	"bytes"
	"testing"
	"time"

	"proofgate/internal/sandbox"
	"proofgate/internal/testkit"
)

func TestTheBrowserRunsAPagesScriptInABox(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	kit, err := p.finder.Kit(Request{Placeholders: []string{Browser}})
	if err != nil {
		testkit.Skip(t, err.Error())
	}
	box, err := p.backend.Open(t.Context(), sandbox.Spec{Visible: kit.Visible, Limits: BrowserLimits(sandbox.DefaultOptions().Limits)})
	p.check(err)
	p.check(box.Listen(9000))
	p.check(box.WriteFiles([]sandbox.File{{Path: "page.html", Data: []byte(`<script>fetch("http://127.0.0.1:9000/" + 6*7)</script>`)}}))
	argv := kit.BrowserArgv(9222)
	argv[len(argv)-1] = "file://" + box.Root() + "/page.html"
	var log bytes.Buffer
	browser, err := box.Start(t.Context(), sandbox.Command{Argv: argv, Env: kit.Env, Stderr: &log})
	p.check(err)
	ran := false
	for deadline := time.Now().Add(2 * time.Minute); !ran && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		requests, err := box.Requests()
		p.check(err)
		ran = bytes.Contains(bytes.Join(requests, nil), []byte("GET /42 "))
	}
	drivable, err := box.Accepts(9222)
	p.check(err)
	browser.Kill()
	if exit, _ := browser.Wait(); !ran || !drivable || exit.Hit != "" {
		t.Errorf("the script ran: %v; the port is open: %v; %+v\n%s", ran, drivable, exit, &log)
	} else {
		t.Logf("the browser used %v", exit.CPU)
	}
}
