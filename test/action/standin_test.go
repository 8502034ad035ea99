package action_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	token    = "ghs_standInToken0123456789"
	repoPath = "/repos/acme/app/"
	gitPath  = "/acme/app"
	botLogin = "github-actions[bot]"
	// pageSize is small, so that every list is paged.
	pageSize = 30
)

type object = map[string]any

// standIn is GitHub's REST API on loopback. It fails its test on any request that GitHub would refuse as malformed.
type standIn struct {
	*httptest.Server
	t   *testing.T
	mux *http.ServeMux

	mu sync.Mutex
	// lists holds what each path lists, such as "issues/7/comments".
	lists    map[string][]object
	requests []string
	times    []time.Time
	// sent is every body but those of SARIF uploads.
	sent     strings.Builder
	faults   []*fault
	readOnly bool
	// permissions are the token's, or nil for all.
	permissions env
	// origin is the repository's directory.
	origin string
	// processing is the SARIF upload's status.
	processing object
	lastID     int
}

// fault answers some requests in place of the API.
type fault struct {
	// request is the start of "METHOD path".
	request     string
	skip, times int
	// status 0 drops the connection, and -1 never answers.
	status int
	header http.Header
	// applied lets the request take effect first.
	applied bool
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{t: t, mux: http.NewServeMux(), lists: map[string][]object{}, processing: object{"processing_status": "complete"}}
	for pattern, handler := range map[string]func(*http.Request, object) (int, any){
		"POST check-runs":               s.createCheck,
		"PATCH check-runs/{id}":         s.updateCheck,
		"GET commits/{sha}/check-runs":  s.listChecks,
		"GET actions/artifacts":         s.listArtifacts,
		"GET pulls/{number}":            func(*http.Request, object) (int, any) { return http.StatusOK, s.lists["pulls"][0] },
		"POST issues":                   s.createIssue,
		"PATCH issues/{number}":         s.updateIssue,
		"POST issues/{number}/comments": s.createComment,
		"PATCH issues/comments/{id}":    s.updateComment,
		"POST code-scanning/sarifs":     s.upload,
		"GET code-scanning/sarifs/{id}": func(*http.Request, object) (int, any) { return http.StatusOK, s.processing },
	} {
		s.mux.HandleFunc(strings.Replace(pattern, " ", " "+repoPath, 1), func(w http.ResponseWriter, r *http.Request) {
			var body object
			_ = json.NewDecoder(r.Body).Decode(&body) // A GET has none.
			status, answer := handler(r, body)
			reply(w, status, answer)
		})
	}
	for _, path := range []string{"check-runs/{id}/annotations", "issues", "issues/{n}/comments", "pulls", "pulls/{n}/reviews", "pulls/{n}/comments"} {
		s.mux.HandleFunc("GET "+repoPath+path, s.list)
	}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func reply(w http.ResponseWriter, status int, answer any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // The client may have gone.
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, gitPath+"/") {
		s.serveGit(w, r)
		return
	}
	data, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(data))
	switch f := s.answer(w, r, data); {
	case f == nil:
	case f.status < 0:
		<-r.Context().Done()
	case f.status == 0:
		panic(http.ErrAbortHandler)
	default:
		maps.Copy(w.Header(), f.header)
		reply(w, f.status, object{"message": http.StatusText(f.status)})
	}
}

// answer returns the fault that must answer instead, if any.
func (s *standIn) answer(w http.ResponseWriter, r *http.Request, data []byte) *fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := r.Method + " " + strings.TrimPrefix(r.URL.Path, repoPath)
	s.requests, s.times = append(s.requests, request), append(s.times, time.Now())
	if !strings.Contains(request, "sarifs") {
		s.sent.Write(data)
	}
	_, pattern := s.mux.Handler(r)
	if pattern == "" || r.Header.Get("Authorization") != "Bearer "+token {
		s.t.Errorf("%s is unknown, or lacks the token", request)
	}
	for _, problem := range append(brokenRules(request, data), brokenDescription(s.t, r, data)...) {
		s.t.Errorf("%s: %s", request, problem)
	}
	if !s.permits(r.Method, strings.TrimPrefix(r.URL.Path, repoPath)) {
		return &fault{status: http.StatusForbidden}
	}
	for _, f := range s.faults {
		if !strings.HasPrefix(request, f.request) || f.times == 0 {
			continue
		}
		if f.skip--; f.skip >= 0 {
			continue
		}
		if f.times--; f.applied {
			s.mux.ServeHTTP(httptest.NewRecorder(), r)
		}
		return f
	}
	s.mux.ServeHTTP(w, r)
	return nil
}

func (s *standIn) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	items := slices.DeleteFunc(slices.Clone(s.lists[strings.TrimPrefix(r.URL.Path, repoPath)]), func(item object) bool {
		return query.Has("state") && item["state"] != query.Get("state")
	})
	page, _ := strconv.Atoi(query.Get("page"))
	start := min(len(items), max(page-1, 0)*pageSize)
	if start+pageSize < len(items) {
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, s.URL, r.URL.Path, max(page, 1)+1))
	}
	reply(w, http.StatusOK, append([]object{}, items[start:min(len(items), start+pageSize)]...))
}

// add puts an item on a list, as a login's.
func (s *standIn) add(list, login string, item object) object {
	s.lastID++
	item["id"], item["user"] = s.lastID, object{"login": login}
	if item["number"] == nil {
		item["number"] = s.lastID
	}
	s.lists[list] = append(s.lists[list], item)
	return item
}

func (s *standIn) update(list, id string, changes object) (int, any) {
	for _, item := range s.lists[list] {
		if fmt.Sprint(item["id"]) == id {
			maps.Copy(item, changes)
			return http.StatusOK, item
		}
	}
	return http.StatusNotFound, object{"message": "Not Found"}
}

func (s *standIn) createCheck(_ *http.Request, body object) (int, any) {
	body["app"] = object{"slug": "github-actions"}
	s.annotate(fmt.Sprint(s.add("check-runs", botLogin, body)["id"]), body)
	return http.StatusCreated, body
}

func (s *standIn) updateCheck(r *http.Request, body object) (int, any) {
	s.annotate(r.PathValue("id"), body)
	return s.update("check-runs", r.PathValue("id"), body)
}

// annotate appends, as GitHub does.
func (s *standIn) annotate(id string, body object) {
	annotations, _ := body["output"].(object)["annotations"].([]any)
	list := "check-runs/" + id + "/annotations"
	for _, a := range annotations {
		s.lists[list] = append(s.lists[list], a.(object))
	}
}

func (s *standIn) listChecks(*http.Request, object) (int, any) {
	return http.StatusOK, object{"check_runs": s.lists["check-runs"]}
}

func (s *standIn) createIssue(_ *http.Request, body object) (int, any) {
	body["state"] = "open"
	return http.StatusCreated, s.add("issues", botLogin, body)
}

func (s *standIn) updateIssue(r *http.Request, body object) (int, any) {
	return s.update("issues", r.PathValue("number"), body)
}

func (s *standIn) createComment(r *http.Request, body object) (int, any) {
	return http.StatusCreated, s.add("issues/"+r.PathValue("number")+"/comments", botLogin, body)
}

func (s *standIn) updateComment(r *http.Request, body object) (int, any) {
	return s.update(comments, r.PathValue("id"), body)
}

func (s *standIn) upload(_ *http.Request, body object) (int, any) {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(body["sarif"].(string))))
	var text []byte
	if err == nil {
		text, err = io.ReadAll(unpacked)
	}
	if err != nil || !json.Valid(text) {
		s.t.Errorf("the upload is not JSON in gzip in base64: %v", err)
	}
	body["sarif"] = string(text)
	s.add("sarifs", botLogin, body)
	return http.StatusAccepted, object{"id": "upload-1"}
}

// last is the newest item of a list, which must have this many.
func (s *standIn) last(list string, count int) object {
	s.t.Helper()
	items := s.lists[list]
	if len(items) != count {
		s.t.Fatalf("%s has %d items, want %d; requests: %q", list, len(items), count, s.requests)
	}
	if count == 0 {
		return nil
	}
	return items[count-1]
}

func (s *standIn) annotations(check object) []object {
	return s.lists[fmt.Sprintf("check-runs/%v/annotations", check["id"])]
}

func (s *standIn) count(request string) (n int) {
	for _, made := range s.requests {
		if strings.HasPrefix(made, request) {
			n++
		}
	}
	return n
}
