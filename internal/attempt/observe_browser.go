package attempt

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"proofgate/internal/browser"
	"proofgate/internal/finding"
	"proofgate/internal/request"
	"proofgate/internal/session"
)

func scriptObserver() observer {
	return observer{armed: usesAny("NONCE"), begin: func(_ context.Context, scene Scene) (lookout, error) {
		_, err := scene.Target.Stage.Host.BrowserKit()
		return lookout{end: func(ctx context.Context, s *sight) error { return lookForScript(ctx, scene, s) }}, err
	}}
}

func lookForScript(ctx context.Context, scene Scene, s *sight) error {
	nonce := scene.Target.Fresh.Named("NONCE")
	// A page that puts a text in a dialog has not run it, so the dialog must hold the nonce and nothing else.
	isNonce := func(text string) bool { return strings.Trim(text, "/") == nonce && text != s.trace.Input }
	for _, reply := range scene.Visit.pages(nonce) {
		mayHoldIt := bytes.Contains(reply.Body, []byte(nonce)) || len(reply.Page.Code)+len(reply.Page.Scripts) > 0
		if !mayHoldIt || !scene.used.Has("NONCE") {
			continue
		}
		seen, err := show(ctx, scene, reply, nonce)
		if slices.ContainsFunc(seen.Dialogs, isNonce) {
			s.ScriptRan, s.trace.Page = true, string(reply.Body)
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func redirectObserver() observer {
	return observer{armed: usesAny("NONCE"), begin: func(_ context.Context, scene Scene) (lookout, error) {
		return lookout{end: func(ctx context.Context, s *sight) error { return lookForRedirect(ctx, scene, s) }}, nil
	}}
}

// lookForRedirect reads a Location as a browser does. Only for a page that may move on by itself does it take one.
func lookForRedirect(ctx context.Context, scene Scene, s *sight) error {
	nonce := scene.Target.Fresh.Named("NONCE")
	for _, reply := range scene.Visit.pages(nonce) {
		targets := []string{reply.Location()}
		holdsNonce := func(text string) bool { return strings.Contains(text, nonce) }
		refreshes := holdsNonce(reply.Header.Get("Refresh")) ||
			holdsNonce(string(reply.Body)) && bytes.Contains(bytes.ToLower(reply.Body), []byte("http-equiv"))
		if reply.Location() == "" && (refreshes || slices.ContainsFunc(reply.Page.Code, holdsNonce)) {
			seen, err := show(ctx, scene, reply, nonce)
			if targets = seen.Left; err != nil {
				return err
			}
		}
		s.Left = s.Left || slices.ContainsFunc(targets, func(target string) bool {
			return strings.Contains(hostOf("http://"+scene.Visit.Address+reply.Path, target), nonce)
		})
	}
	return nil
}

// hostOf is where a link on a page leads a browser, or "".
func hostOf(page, link string) string {
	to, err := whatwg.ParseRef(page, link)
	if err != nil || to.Scheme() != "http" && to.Scheme() != "https" {
		return ""
	}
	return to.Hostname()
}

func show(ctx context.Context, scene Scene, reply *request.Reply, mark string) (browser.Seen, error) {
	stage := scene.Target.Stage
	running, err := stage.Host.Browser(ctx, stage.Revision)
	if err != nil {
		return browser.Seen{}, err
	}
	limited, cancel := context.WithTimeout(ctx, stage.Host.Timeout)
	defer cancel()
	seen, err := running.Show(limited, scene.Visit.Client, reply, mark)
	if errors.Is(err, context.DeadlineExceeded) {
		err = session.Fail(finding.CodeTimedOut, "the page %s did not settle in the browser within proof.timeout", reply.Sent)
	}
	return seen, err
}

// pages are the replies that an attacker can make a victim's browser ask for: by a link or a form,
// and with the attack in no header or cookie.
func (v *Visit) pages(mark string) []*request.Reply {
	return slices.DeleteFunc(slices.Clone(v.Replies), func(reply *request.Reply) bool {
		sent := reply.Sent
		hidden := slices.AppendSeq(slices.Collect(maps.Values(sent.Headers)), maps.Values(sent.Cookies))
		return !sent.Navigates() || strings.Contains(strings.Join(hidden, " "), mark)
	})
}
