package session

import (
	"context"
	"strconv"
	"sync"

	"proofgate/internal/browser"
	"proofgate/internal/finding"
	"proofgate/internal/request"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/workspace"
)

const devToolsPort = 9222

// browsers holds one for each revision, so that no page of the head's is in the browser that judges the base.
type browsers struct {
	mutex sync.Mutex
	of    map[*workspace.Revision]*browser.Browser
}

// BrowserKit finds Chromium. The error says how to get it.
func (h *Host) BrowserKit() (toolchain.Kit, error) {
	return h.findKit(toolchain.Request{Placeholders: []string{toolchain.Browser}, Limits: h.Limits})
}

// Browser gives the revision's browser, which runs in a sandbox of its own until the backend closes.
func (h *Host) Browser(ctx context.Context, revision *workspace.Revision) (*browser.Browser, error) {
	h.browsers.mutex.Lock()
	defer h.browsers.mutex.Unlock()
	if running := h.browsers.of[revision]; running != nil && !running.Lost() {
		return running, nil
	}
	started, err := h.startBrowser(ctx, revision)
	if err != nil {
		return nil, err
	}
	if h.browsers.of == nil {
		h.browsers.of = map[*workspace.Revision]*browser.Browser{}
	}
	h.browsers.of[revision] = started
	return started, nil
}

func (h *Host) startBrowser(ctx context.Context, revision *workspace.Revision) (*browser.Browser, error) {
	kit, err := h.BrowserKit()
	if err != nil {
		return nil, err
	}
	opened, err := h.Backend.Open(ctx, sandbox.Spec{Visible: kit.Visible, Hidden: h.Checkouts, Limits: toolchain.BrowserLimits(h.Limits)})
	if err != nil {
		return nil, err
	}
	box := &Box{Box: opened, Stage: &Stage{Host: h, Plan: Plan{Revision: revision}, Kit: kit}, Env: kit.Env}
	service := Service{Name: "the browser", Command: box.Command(kit.BrowserArgv(devToolsPort)), Port: devToolsPort}
	_, err = box.Serve(context.WithoutCancel(ctx), service) // It outlives the attempt that started it.
	var connected *browser.Browser
	if err == nil {
		address := "127.0.0.1:" + strconv.Itoa(devToolsPort)
		connected, err = browser.Connect(ctx, request.Server{Dial: box.Dial, Address: address, Timeout: h.Timeout})
	}
	if err != nil {
		box.Close()
		return nil, Fail(finding.CodeUnsupported, "the browser did not start: %v", err)
	}
	return connected, nil
}
