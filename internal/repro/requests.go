package repro

import (
	"proofgate/internal/decode"
	"proofgate/internal/request"
)

// readAttack reads run, or the requests that stand in its place.
func (r *reader) readAttack() {
	run, requests, login := r.root.Get("run"), r.root.Get("requests"), r.root.Get("login")
	if !requests.Given() || r.out.Portable {
		r.out.Run = r.command(run)
		if login.Given() && !r.out.Portable {
			login.Fail("login needs requests", "give requests in place of run, or have the script log in")
		}
		return
	}
	r.out.Requests = request.Reader{Check: r.useInRequest}.List(requests)
	switch {
	case run.Given():
		run.Fail("the reproducer has requests too", "keep one of the two")
	case r.out.Requests == nil:
		requests.Fail("there is no request", `give one, such as {method: GET, path: /find, query: {name: "{{INPUT}}"}}`)
	case r.root.Get("sink").Given():
		r.root.Get("sink").Fail("requests have no script to be the sink", "remove sink")
	case login.IsList():
		login.Fail("expected true, false or a mapping", "write login: {requests: [...]}, or give the list in the policy, under app.login")
	case login.IsMap():
		r.out.Login, r.out.OwnLogin = true, readLogin(login)
	default:
		r.out.Login = login.Bool(false)
	}
}

// FixedRequests reads requests that are the same for every input.
func FixedRequests() request.Reader {
	return request.Reader{Check: func(at decode.Value, text string) { at.Check(CheckFixed(text)) }}
}

func readLogin(v decode.Value) *request.Login {
	v.Keys("requests", "headers")
	login := &request.Login{Requests: FixedRequests().List(v.Get("requests")), Headers: FixedRequests().Headers(v.Get("headers"))}
	if len(login.Requests)+len(login.Headers) == 0 {
		v.Fail("the login is empty", "give its requests, or write login: true for the policy's")
	}
	return login
}

func (r *reader) useInRequest(at decode.Value, text string) {
	for _, placeholder := range r.use(at, text) {
		if placeholder.Name == "INPUT_FILE" {
			at.Fail("a request cannot send a file's path", "use {{INPUT}}, which is the input's content")
		}
	}
}
