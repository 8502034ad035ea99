package request

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Server says how a client reaches an application.
type Server struct {
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Address is a host and port.
	Address string
	// Name, if set, is sent as the Host header in place of Address.
	Name string
	// Timeout holds for each exchange. Zero means none.
	Timeout time.Duration
}

// Client is one visitor. It is not safe for concurrent use.
type Client struct {
	Server
	// Logins counts the times that it has logged in.
	Logins int
	// Fetched is called when it has fetched a page or logged in of its own accord, and Redirected before it follows
	// a request's first redirect. Either may be nil.
	Fetched, Redirected func()

	visit *visit
	saved map[string]string
	// closed holds the requests that a new login did not get through. Clones share it.
	closed map[string]bool
	// login is set while the visitor is logged in.
	login *Login
}

// NewClient returns a stranger.
func NewClient(server Server) *Client {
	return &Client{Server: server, visit: newVisit(), saved: map[string]string{}, closed: map[string]bool{}}
}

// Clone is a second visitor with all that this one has been given.
func (c *Client) Clone() *Client {
	clone, visit := *c, *c.visit
	visit.cookies, visit.tokens, visit.formPages = maps.Clone(visit.cookies), maps.Clone(visit.tokens), maps.Clone(visit.formPages)
	// A token may be good for one use, so the last page's is not the clone's.
	visit.last, clone.visit, clone.saved = nil, &visit, maps.Clone(c.saved)
	return &clone
}

// Cookies returns the cookies that the application has set, as it wrote them.
func (c *Client) Cookies() map[string]string { return maps.Clone(c.visit.cookies) }

// UnsavedError says that a reply lacked a value to save, or that a request needs one that nothing saved.
type UnsavedError struct{ Message string }

func (e *UnsavedError) Error() string { return e.Message }

// Do sends a request. The reply is nil only if the application gave none: it may come with an error.
func (c *Client) Do(ctx context.Context, r Request, fill Fill) (*Reply, error) {
	reply, err := c.send(ctx, r, fill)
	// A request's own cookie or header may stand in for the session's, which says nothing of the same one without it.
	kind := fmt.Sprint(r, sortedKeys(r.Cookies), sortedKeys(r.Headers))
	if err == nil && c.login != nil && c.login.Refuses(r, reply) && !c.closed[kind] {
		if err := c.Login(ctx, *c.login); err != nil {
			return reply, err
		}
		if c.Fetched != nil {
			c.Fetched()
		}
		session := c.Cookies()
		reply, err = c.send(ctx, r, fill)
		if c.closed[kind] = err == nil && c.login.Refuses(r, reply); c.closed[kind] {
			c.visit.cookies = session // The refusal may have come with a stranger's.
		}
	}
	if err != nil {
		return reply, fmt.Errorf("%s: %w", r, err)
	}
	for _, name := range sortedKeys(r.Save) {
		value, found := r.Save[name].find(reply)
		// A series of conditions repeats the request that made a row, which may be made only once.
		if _, saved := c.saved[name]; !found && saved && reply.First().Status/100 == 4 {
			continue
		} else if !found {
			return reply, &UnsavedError{fmt.Sprintf("%s was answered with %s, which has no %s to save", r, reply.Summary(), r.Save[name])}
		}
		c.saved[name] = value
	}
	return reply, nil
}

func (c *Client) send(ctx context.Context, r Request, fill Fill) (*Reply, error) {
	if c.login != nil {
		r.Headers = withDefaults(r.Headers, c.login.Headers)
	}
	var unsaved error
	r = r.filled(fill, func(name string) string {
		value, saved := c.saved[name]
		if !saved {
			unsaved = &UnsavedError{"no earlier request saved " + name + "; add save: {" + name + ": PATH} to one"}
		}
		return value
	})
	switch {
	case unsaved != nil:
		return nil, unsaved
	case !changes(r.Method):
		return c.follow(ctx, r)
	case r.Form != nil || r.Multipart != nil:
		c.openForm(ctx, r)
	}
	r.Headers = withDefaults(r.Headers, map[string]string{"Referer": "http://" + cmp.Or(c.Name, c.Address) + c.visit.pageOf(r)})
	reply, err := c.follow(ctx, c.visit.withTokens(r))
	if err != nil || !wantsToken(reply.First()) {
		return reply, err
	}
	stale := c.visit.withTokens(r).Headers
	for _, page := range []string{"/", route(r.Path)} {
		c.open(ctx, r, page)
	}
	if fresh := c.visit.withTokens(r); !maps.Equal(fresh.Headers, stale) {
		return c.follow(ctx, fresh)
	}
	return reply, nil
}

// openForm fetches the page that shows a form, unless that is the last page or is known to hide nothing.
func (c *Client) openForm(ctx context.Context, r Request) {
	if _, shown := c.visit.formFor(r); shown {
		return
	}
	action := route(r.Path)
	page, known := c.visit.formPages[action]
	switch {
	case !known:
		reply := c.open(ctx, r, action)
		if _, hides := c.visit.formPages[action]; !hides && reply != nil && reply.Earlier == nil {
			c.visit.formPages[action] = ""
		}
	case page != "":
		c.open(ctx, r, page)
	}
}

// open fetches a page for its tokens. If that fails, so will the request that needs them.
func (c *Client) open(ctx context.Context, r Request, page string) *Reply {
	get := Request{Method: "GET", Path: page}
	if c.login != nil {
		for name := range withDefaults(nil, c.login.Headers) {
			get.Headers = withDefaults(get.Headers, map[string]string{name: r.Headers[name]})
		}
	}
	reply, _ := c.follow(ctx, get)
	if c.Fetched != nil {
		c.Fetched()
	}
	return reply
}

func wantsToken(reply *Reply) bool {
	const pageExpired = 419
	return slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, pageExpired}, reply.Status) &&
		bytes.Contains(bytes.ToLower(reply.Body), []byte("csrf"))
}

// Login is how a visitor becomes a user.
type Login struct {
	Requests []Request `json:"requests,omitempty"`
	// Headers are sent with every request after those.
	Headers map[string]string `json:"headers,omitempty"`
	// Fill fills the placeholders of Requests.
	Fill Fill `json:"-"`
}

// LoginError names the request of a login that failed, and its reply.
type LoginError struct{ Cause string }

func (e *LoginError) Error() string { return "the login failed: " + e.Cause }

// Login starts a new visit and logs in. Do then logs in again whenever the session has ended.
func (c *Client) Login(ctx context.Context, login Login) error {
	c.visit, c.login = newVisit(), nil
	c.Logins++
	for i, r := range login.Requests {
		reply, err := c.Do(ctx, r, login.Fill)
		// An earlier request may register an account that a first login has left.
		decides := i == len(login.Requests)-1 || !changes(login.Requests[len(login.Requests)-1].Method)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case reply != nil && decides && reply.First().Status >= http.StatusBadRequest:
			return &LoginError{fmt.Sprintf("%s was answered with %s", r, reply.First().Summary())}
		case err != nil:
			return &LoginError{err.Error()}
		case decides && AsksAgain(r, reply):
			return &LoginError{fmt.Sprintf("%s was answered with the same form again: %s", r, reply.Summary())}
		}
	}
	c.login = &login
	return nil
}

// AsksAgain recognises the usual answer to a wrong password.
func AsksAgain(r Request, reply *Reply) bool {
	return changes(r.Method) && slices.ContainsFunc(reply.Page.Forms, func(form Form) bool {
		return form.AsksPassword() && route(form.Action) == route(r.Path)
	})
}

// Refuses reports whether a reply turns the visitor away for not being logged in.
func (l Login) Refuses(r Request, reply *Reply) bool {
	isLogin := func(path string) bool {
		return slices.ContainsFunc(l.Requests, func(step Request) bool {
			return changes(step.Method) && route(step.Path) != "/" &&
				strings.TrimSuffix(route(step.Path), "/") == strings.TrimSuffix(route(path), "/")
		})
	}
	if isLogin(r.Path) || len(l.Requests) == 0 {
		return false
	}
	sentToLogin := reply.Earlier != nil && (isLogin(reply.Path) || slices.ContainsFunc(reply.Page.Forms, func(form Form) bool {
		return form.AsksPassword() && isLogin(form.Action)
	}))
	return sentToLogin || reply.First().Status == http.StatusUnauthorized
}
