package request

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

// ErrTimeout says that the application gave no answer within the client's time limit.
var ErrTimeout = errors.New("no reply in time")

// exchange sends one filled request on a connection of its own, and takes in the reply's cookies and forms.
func (c *Client) exchange(ctx context.Context, r Request) (*Reply, error) {
	connection, err := c.Dial(ctx, c.Address)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { connection.Close() })()
	if c.Timeout > 0 {
		if err := connection.SetDeadline(time.Now().Add(c.Timeout)); err != nil {
			return nil, err
		}
	}
	// A server may answer and close before it has read a large body, so only the reply tells.
	_, _ = connection.Write(c.message(r))
	response, err := readResponse(bufio.NewReader(connection), r.Method) //nolint:bodyclose // The connection is closed.
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrTimeout
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBodyBytes))
	reply := &Reply{Sent: r, Path: r.target(), Status: response.StatusCode, Header: response.Header, Body: body}
	reply.Cut = len(body) == MaxBodyBytes || errors.Is(err, os.ErrDeadlineExceeded)
	reply.Page = readPage(c.Address, reply)
	c.visit.learn(reply)
	return reply, nil
}

func readResponse(from *bufio.Reader, method string) (*http.Response, error) {
	for {
		response, err := http.ReadResponse(from, &http.Request{Method: method})
		if err != nil || response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			return response, err
		}
	}
}

// message is written here because net/http cleans or refuses the paths and headers that an attack needs.
func (c *Client) message(r Request) []byte {
	header := http.Header{"Host": {cmp.Or(c.Name, c.Address)}, "User-Agent": {"proofgate"}, "Accept": {"*/*"}, "Connection": {"close"}}
	kind, body := r.content()
	if kind != "" {
		header.Set("Content-Type", kind)
	}
	if cookies := c.visit.cookieHeader(r.Cookies); cookies != "" {
		header.Set("Cookie", cookies)
	}
	for name, value := range r.Headers {
		header.Set(name, value)
	}
	if body != nil || changes(r.Method) {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s %s HTTP/1.1\r\n", r.Method, r.target())
	for _, name := range sortedKeys(header) {
		fmt.Fprintf(&out, "%s: %s\r\n", percentEncode(name, isControl), percentEncode(header[name][0], isControl))
	}
	return append(append(out.Bytes(), "\r\n"...), body...)
}

func changes(method string) bool { return method != "GET" && method != "HEAD" && method != "OPTIONS" }

// follow sends a filled request, and then goes where the application's redirects lead within it.
func (c *Client) follow(ctx context.Context, r Request) (*Reply, error) {
	const maxRedirects = 8
	reply, err := c.exchange(ctx, r)
	for err == nil && reply.Location() != "" && len(reply.Earlier) < maxRedirects {
		path, within := Within(c.Address, reply.Path, c.addressed(reply.Location()))
		if !within {
			break
		}
		if r.Path, r.Query = path, nil; reply.Status != http.StatusTemporaryRedirect && reply.Status != http.StatusPermanentRedirect {
			r = Request{Method: "GET", Path: path, Cookies: r.Cookies, Headers: withoutContentType(r.Headers)}
		}
		if c.Redirected != nil && reply.Earlier == nil {
			c.Redirected()
		}
		next, err := c.exchange(ctx, r)
		if err != nil {
			return reply, err
		}
		next.Earlier, reply.Earlier = reply.Hops(), nil
		reply = next
	}
	return reply, err
}

// addressed puts the address in place of the name in a URL.
func (s Server) addressed(link string) string {
	if rest, isNamed := strings.CutPrefix(link, "http://"+s.Name+"/"); isNamed && s.Name != "" {
		return "http://" + s.Address + "/" + rest
	}
	return link
}

func withoutContentType(headers map[string]string) map[string]string {
	kept := map[string]string{}
	for name, value := range headers {
		if !strings.EqualFold(name, "Content-Type") {
			kept[name] = value
		}
	}
	return kept
}

// Relay sends a request that a page made, as the visitor. Nothing is filled in, and no redirect is followed.
func (c *Client) Relay(ctx context.Context, r Request) (*Reply, error) { return c.exchange(ctx, r) }
