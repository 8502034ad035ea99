// Package browser shows an application's pages to a real Chromium, and tells what they did.
//
// The browser runs in a sandbox of its own with no network. Every request that a page makes is answered by Proofgate's
// client, and only if it goes to the application. Each page gets a new profile.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
	"golang.org/x/net/websocket"

	"proofgate/internal/request"
)

// Browser is a connection to a running Chromium. It is safe for concurrent use.
type Browser struct {
	// root ends with the connection.
	root context.Context
}

// Connect reaches a browser's DevTools port. The connection lasts as long as the browser does.
func Connect(ctx context.Context, server request.Server) (*Browser, error) {
	reply, err := request.NewClient(server).Do(ctx, request.Request{Method: "GET", Path: "/json/version"}, nil)
	if err != nil {
		return nil, err
	}
	var version struct{ WebSocketDebuggerURL string }
	if err := json.Unmarshal(reply.Body, &version); err != nil {
		return nil, fmt.Errorf("the browser answered with %s", reply.Summary())
	}
	config, err := websocket.NewConfig(version.WebSocketDebuggerURL, "http://"+server.Address)
	if err != nil {
		return nil, err
	}
	var connection net.Conn
	if connection, err = server.Dial(ctx, server.Address); err != nil {
		return nil, err
	}
	socket, err := websocket.NewClient(config, connection)
	if err != nil {
		return nil, err
	}
	quiet := func(string, ...any) {}
	// Neither context is cancelled by hand: both end when the sandbox takes the connection with it.
	allocator, _ := chromedp.NewAllocatorContext(context.WithoutCancel(ctx), transport{socket})
	root, _ := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	return &Browser{root}, chromedp.Do(root)
}

// Lost reports whether the browser has gone.
func (b *Browser) Lost() bool { return b.root.Err() != nil }

// transport hands chromedp a connection into the sandbox, which it could not dial itself.
type transport struct{ *websocket.Conn }

func (t transport) Allocate(ctx context.Context, options ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	return chromedp.NewBrowserTransport(ctx, t, options...)
}

func (transport) Wait()          {}
func (transport) Attaches() bool { return true }

func (t transport) Read(_ context.Context, message *cdproto.Message) error {
	var data []byte
	if err := websocket.Message.Receive(t.Conn, &data); err != nil {
		return err
	}
	return jsonv2.Unmarshal(data, message, chromedp.DefaultUnmarshalOptions)
}

func (t transport) Write(_ context.Context, message *cdproto.Message) error {
	data, err := jsonv2.Marshal(message, chromedp.DefaultMarshalOptions)
	if err != nil {
		return err
	}
	return websocket.Message.Send(t.Conn, string(data))
}
