package request

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"proofgate/internal/decode"
	"proofgate/internal/testkit"
)

func parse(t *testing.T, text string) ([]Request, error) {
	t.Helper()
	root, err := decode.Parse("p.yml", []byte("requests: "+text))
	if err != nil {
		t.Fatal(err)
	}
	return Reader{Check: func(decode.Value, string) {}}.List(root.Get("requests")), root.Err()
}

func must(t *testing.T, text string) []Request {
	t.Helper()
	requests, err := parse(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return requests
}

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	dial := func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	return NewClient(Server{Address: server.Listener.Addr().String(), Timeout: 10 * time.Second, Dial: dial})
}

func input(value string) Fill {
	return func(text string, encode func(string) string) string {
		return strings.ReplaceAll(text, "{{INPUT}}", encode(value))
	}
}

// echo answers with the input, from wherever the request has it.
func echo(w http.ResponseWriter, r *http.Request) {
	value := r.FormValue("a") + r.Header.Get("A") + strings.TrimPrefix(r.URL.Path, "/x/")
	if file, header, err := r.FormFile("f"); err == nil {
		content, _ := io.ReadAll(file)
		value += header.Header.Get("Content-Type") + string(content)
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, value, string(body))
}

func TestInputIsEncodedForWhereItStands(t *testing.T) {
	const attack = `../a b&c=%41;"'<$(x)`
	client := serve(t, echo)
	for text, want := range map[string]string{
		`{path: "/x/{{INPUT}}"}`:                                                      attack,
		`{path: "/x/?a={{INPUT}}"}`:                                                   attack,
		`{path: /x/../%41}`:                                                           "../A",
		`{path: /x/, query: {a: "{{INPUT}}"}}`:                                        attack,
		`{path: /x/, form: {a: "{{INPUT}}"}}`:                                         attack,
		`{path: /x/, headers: {a: "{{INPUT}}"}}`:                                      attack,
		`{path: /x/, multipart: {a: "{{INPUT}}"}}`:                                    attack,
		`{method: put, path: /x/, body: "{{INPUT}}"}`:                                 attack,
		`{path: /x/, json: {"{{INPUT}}": [1, "{{INPUT}}"]}}`:                          fmt.Sprintf(`{%q:[1,%[1]q]}`, attack),
		`{path: /x/, multipart: {f: {filename: n, type: a/b, content: "{{INPUT}}"}}}`: "a/b" + attack,
	} {
		request := must(t, text)[0]
		if reply, err := client.Do(t.Context(), request, input(attack)); err != nil || string(reply.Body) != want {
			t.Errorf("%s: got %+v, %v", text, reply, err)
		}
		t.Run("curl", func(t *testing.T) {
			testkit.Need(t, "curl", "bash")
			line := request.Curl(client.Address, input(attack))
			if out, err := exec.Command("bash", "-c", line+" -s --noproxy '*'").Output(); err != nil || string(out) != want {
				t.Errorf("%s: got %s, %v", line, out, err)
			}
		})
	}
}

func TestCurlShowsASavedValueByItsName(t *testing.T) {
	r := Request{Method: "POST", Path: "/notes/{{SAVED:id}}/print", Query: Fields{"as": {"{{SAVED:kind}}"}}}
	if got := r.Curl("h", nil); got != "curl -X POST 'http://h/notes/{{SAVED:id}}/print?as={{SAVED:kind}}'" {
		t.Error(got)
	}
}

func TestCookieEncoding(t *testing.T) {
	for _, c := range []struct {
		value, want string
		python      bool
	}{{`a "b" %`, `a "b" %`, false}, {"a;%\n", "a%3B%25%0A", false}, {`a;"`, `"a\073\042"`, true}} {
		if got := encodeCookie(c.value, c.python); got != c.want {
			t.Errorf("%q: got %s", c.value, got)
		}
	}
}

// club has a one-time token on each form, and ends a session after each order.
func club() http.HandlerFunc {
	token, member := 0, false
	return func(w http.ResponseWriter, r *http.Request) {
		_, err := r.Cookie("member")
		switch {
		case r.URL.Path != "/in" && (err != nil || !member):
			http.Redirect(w, r, "/in", http.StatusFound)
		case r.Method == http.MethodGet:
			token++
			fmt.Fprintf(w, `<html><form method=post><input type=hidden name=once value=%d><input type=password name=word></form>`, token)
		case r.FormValue("once") != strconv.Itoa(token):
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/order":
			member = false
			fmt.Fprint(w, "ordered by ", r.Header.Get("Badge"))
		case r.FormValue("word") == "right":
			member = true
			http.SetCookie(w, &http.Cookie{Name: "member", Value: "1", Secure: true})
			fmt.Fprint(w, `{"badges": [{"id": 12345678901234567890}]}`)
		default:
			fmt.Fprint(w, `<html>Wrong word<form method=post><input type=password name=word></form>`)
		}
	}
}

func TestLoginIsRepeatedAndFormsAreFetched(t *testing.T) {
	client := serve(t, club())
	login := Login{
		Requests: must(t, "{path: /in, form: {word: right}, save: {id: badges.0.id}}"), Headers: map[string]string{"Badge": "b{{SAVED:id}}"},
	}
	if err := client.Login(t.Context(), login); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		reply, err := client.Do(t.Context(), must(t, "{path: /order, form: {dish: soup}}")[0], nil)
		if err != nil || string(reply.Body) != "ordered by b12345678901234567890" {
			t.Fatalf("%+v, %v", reply, err)
		}
	}
}

func TestASpoiltSessionCookieClosesNoRoute(t *testing.T) {
	logins := 0
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			logins++
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: fmt.Sprint(logins)})
		} else if sid, err := r.Cookie("sid"); err != nil || sid.Value != fmt.Sprint(logins) {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "stranger"})
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	if err := client.Login(t.Context(), Login{Requests: must(t, "[{method: POST, path: /login}]"), Fill: input("")}); err != nil {
		t.Fatal(err)
	}
	expect := func(text string, status, wantLogins int) {
		t.Helper()
		if reply, err := client.Do(t.Context(), must(t, text)[0], input("")); err != nil || reply.Status != status || client.Logins != wantLogins {
			t.Fatalf("%s: got %v, %v after %d logins", text, reply, err, client.Logins)
		}
	}
	expect("[{path: /page, cookies: {sid: marker}}]", http.StatusUnauthorized, 2)
	expect("[{path: /page}]", http.StatusOK, 2)
	expect("[{path: /page, cookies: {sid: another}}]", http.StatusUnauthorized, 2)
	expect("[{path: /page}]", http.StatusOK, 3)
}

func TestFailedLoginNamesTheRequestAndTheReply(t *testing.T) {
	for text, want := range map[string]string{
		"{path: /in, form: {word: wrong}}":                   `POST /in was answered with the same form again: 200 OK, "Wrong word"`,
		"{path: /in, form: {word: right, once: stale}}":      "POST /in was answered with 403 Forbidden",
		"{path: /in, form: {word: right}, save: {t: token}}": "has no JSON value at token to save",
		`{path: /in, form: {word: "{{SAVED:w}}"}}`:           "no earlier request saved w",
	} {
		err := serve(t, club()).Login(t.Context(), Login{Requests: must(t, text)})
		if failed, ok := errors.AsType[*LoginError](err); !ok || !strings.Contains(failed.Cause, want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestRedirectsStayWithinTheApplication(t *testing.T) {
	for link, want := range map[string]bool{
		"/b": true, "b?c": true, "http://localhost:80/b": true, "http://127.0.0.1:81/": false, "//example.invalid/": false,
		`/\example.invalid`: false, "///example.invalid": false, "javascript:f()": false, "http://example.invalid:80/": false,
	} {
		if _, within := Within("127.0.0.1:80", "/a", link); within != want {
			t.Errorf("%s: within is %v", link, within)
		}
	}
}

func TestSilenceEndsInATimeout(t *testing.T) {
	client := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	client.Timeout = 20 * time.Millisecond
	if _, err := client.Do(t.Context(), Request{Method: "GET", Path: "/"}, nil); !errors.Is(err, ErrTimeout) {
		t.Error(err)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"[GET /a]":                              "expected a request",
		"{path: 'http://localhost/a'}":          "does not start with /",
		"{path: /, form: {a: b}, json: {a: b}}": "already has form",
		"{path: /, form: {a: {b: c}}}":          "expected text",
		"{path: /, save: {a: {pattern: '('}}}":  "RE2",
		"{path: /, method: 'G T'}":              "is not a method",
		"{path: /, params: {}}":                 "unknown key",
	} {
		if _, err := parse(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
