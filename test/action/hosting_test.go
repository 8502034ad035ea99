package action_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strings"
)

// This file is the part of the stand-in that serves git and artifacts, and holds a token to its permissions.

const repositoryID = 1

func basicCredentials() string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

// serveGit serves the repository as a private one.
func (s *standIn) serveGit(w http.ResponseWriter, r *http.Request) {
	if !slices.Equal(r.Header.Values("Authorization"), []string{"Basic " + basicCredentials()}) {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	git, _ := exec.LookPath("git")
	backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: gitPath,
		Env: []string{"GIT_PROJECT_ROOT=" + s.origin, "GIT_HTTP_EXPORT_ALL=1"}}
	backend.ServeHTTP(w, r)
}

// keep adds an artifact, as a run on a branch of some repository made it. The newest is listed first.
func (s *standIn) keep(name, event, branch string, headRepository int, archive string) {
	s.lastID++
	run := object{"id": s.lastID, "head_branch": branch, "repository_id": repositoryID, "head_repository_id": headRepository}
	s.lists["artifacts"] = slices.Insert(s.lists["artifacts"], 0, object{"id": s.lastID, "name": name, "expired": false, "workflow_run": run})
	s.mux.HandleFunc(fmt.Sprintf("GET %sactions/runs/%d", repoPath, s.lastID), func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"event": event})
	})
	s.mux.HandleFunc(fmt.Sprintf("GET %sactions/artifacts/%d/zip", repoPath, s.lastID), func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, archive) // The client may have gone.
	})
}

func (s *standIn) listArtifacts(*http.Request, object) (int, any) {
	return http.StatusOK, object{"artifacts": append([]object{}, s.lists["artifacts"]...)}
}

func (s *standIn) permits(method, path string) bool {
	if s.readOnly && method != http.MethodGet {
		return false
	}
	first, _, _ := strings.Cut(path, "/")
	scope := env{
		"actions": "actions", "check-runs": "checks", "commits": "checks", "code-scanning": "security-events",
		"issues": "issues", "pulls": "pull-requests",
	}[first]
	if strings.Contains(path, "/comments") {
		scope = "pull-requests"
	}
	return s.permissions == nil || s.permissions[scope] == "write" || s.permissions[scope] == "read" && method == http.MethodGet
}
