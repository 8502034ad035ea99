package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"proofgate/internal/request"
)

const (
	binding = "__proofgate"
	// reportDialogs runs before a page's own scripts, whatever its policy. A sandboxed frame's origin is "null".
	reportDialogs = `{
		const report = ` + binding + `, origin = self.origin;
		alert = confirm = prompt = (text) => report(origin + " " + text);
	}`
	// visitMarked does what a visitor might to the elements that hold a text, and gives the page a moment.
	visitMarked = `(async (mark) => {
		for (const element of document.querySelectorAll("*")) {
			for (const {name, value} of element.attributes) {
				if (!value.includes(mark)) continue;
				if (/^on(click|focus|mouse|pointer)/.test(name)) element.dispatchEvent(new Event(name.slice(2)));
				if (name === "href" && element.protocol === "javascript:") element.click();
			}
		}
		await new Promise((done) => setTimeout(done, 50));
	})`
	// maxRounds bounds the wait for a page that never stops making requests.
	maxRounds = 20
)

// Seen is what a page did.
type Seen struct {
	// Dialogs are the texts that scripts on the application's origin gave to alert, confirm or prompt.
	Dialogs []string
	// Left are the addresses outside the application that the page sent the browser to.
	Left []string
}

// tab is one page while it is shown.
type tab struct {
	client *request.Client
	origin string
	frame  cdp.FrameID

	mutex sync.Mutex
	seen  Seen
	// first is the page itself, until the browser has asked for it.
	first    *request.Reply
	answered int
}

// Show opens a reply that the client got, at its own address. Elements that hold mark are clicked and pointed at.
// The client answers the page's further requests, and must not be used meanwhile.
func (b *Browser) Show(ctx context.Context, client *request.Client, reply *request.Reply, mark string) (Seen, error) {
	t := &tab{client: client, origin: "http://" + client.Address, first: reply}
	inTab, closeTab := chromedp.NewContext(b.root, chromedp.WithNewBrowserContext())
	stop := context.AfterFunc(ctx, closeTab)
	var listening sync.WaitGroup
	err := t.show(inTab, &listening, reply.Path, mark)
	if stop() {
		closeTab()
	}
	listening.Wait()
	return t.seen, errors.Join(err, ctx.Err())
}

func (t *tab) show(ctx context.Context, listening *sync.WaitGroup, path, mark string) error {
	tree, err := chromedp.Call(ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return err
	}
	t.frame = tree.FrameTree.Frame.ID
	paused := chromedp.Events(ctx, fetch.RequestPaused)
	listening.Go(func() {
		for event, err := range paused {
			if err == nil {
				t.answer(ctx, event)
			}
		}
	})
	if err := errors.Join(
		chromedp.Listen(ctx, t.note),
		send(ctx, fetch.Enable, fetch.EnableParams{}),
		send(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}),
		send(ctx, runtime.AddBinding, runtime.AddBindingParams{Name: binding}),
		send(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: reportDialogs}),
	); err != nil {
		return err
	}
	// A download, or a reply that the browser refuses, is a page that did nothing.
	stopped := chromedp.Events(ctx, page.FrameStoppedLoading)
	if went, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: t.origin + path}); err != nil || went.ErrorText != "" {
		return err
	}
	for event, err := range stopped {
		if err != nil {
			return fmt.Errorf("the page did not finish loading: %w", err)
		} else if event.FrameID == t.frame && t.requests() > 0 {
			break
		}
	}
	for round, before := 0, -1; round < maxRounds && before != t.requests(); round++ {
		before = t.requests()
		// It fails where the page goes elsewhere meanwhile, or may run no script at all.
		_ = send(ctx, runtime.Evaluate, runtime.EvaluateParams{Expression: visitMarked + "(" + strconv.Quote(mark) + ")", AwaitPromise: new(true)})
	}
	return ctx.Err()
}

func send[P, R any](ctx context.Context, command cdp.Command[P, R], params P) error {
	_, err := chromedp.Call(ctx, command, params)
	return err
}

func (t *tab) requests() int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.answered
}

func (t *tab) note(event any) {
	if called, is := event.(*runtime.EventBindingCalled); is {
		if text, onOrigin := strings.CutPrefix(called.Payload, t.origin+" "); onOrigin {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			t.seen.Dialogs = append(t.seen.Dialogs, text)
		}
	}
}

// answer ignores a browser that no longer waits.
func (t *tab) answer(ctx context.Context, event fetch.EventRequestPaused) {
	path, within := strings.CutPrefix(event.Request.URL, t.origin+"/")
	t.mutex.Lock()
	reply := t.first
	t.first, t.answered = nil, t.answered+1
	if !within && event.FrameID == t.frame && event.ResourceType == network.ResourceTypeDocument {
		t.seen.Left = append(t.seen.Left, event.Request.URL)
	}
	t.mutex.Unlock()
	if reply == nil && within {
		reply, _ = t.client.Relay(ctx, asWritten(event.Request, "/"+path)) // The page sees the failure.
	}
	if reply == nil {
		_ = send(ctx, fetch.FailRequest, fetch.FailRequestParams{RequestID: event.RequestID, ErrorReason: network.ErrorReasonAborted})
		return
	}
	answer := fetch.FulfillRequestParams{RequestID: event.RequestID, ResponseCode: int64(reply.Status), ResponsePhrase: "Answer", Body: reply.Body}
	for name, values := range reply.Header {
		for _, value := range values {
			answer.ResponseHeaders = append(answer.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	_ = send(ctx, fetch.FulfillRequest, answer)
}

func asWritten(made *network.Request, path string) request.Request {
	r := request.Request{Method: made.Method, Path: path, Headers: map[string]string{}}
	for name, value := range made.Headers {
		if !slices.Contains([]string{"cookie", "accept-encoding"}, strings.ToLower(name)) {
			r.Headers[name] = fmt.Sprint(value)
		}
	}
	for _, part := range made.PostDataEntries {
		r.Body += string(part.Bytes)
	}
	return r
}
