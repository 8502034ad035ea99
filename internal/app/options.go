// Package app works out how a repository's web application starts, starts it in a sandbox, and logs in to it.
package app

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/repro"
	"proofgate/internal/request"
)

// Options is one application of the policy's app. What it leaves out is worked out.
type Options struct {
	Run []string `json:"run,omitempty"`
	// Dir is where its commands run, relative to the repository. "" is the root.
	Dir string `json:"dir,omitempty"`
	// Paths are patterns for the files whose findings are this application's. Without them, Dir says.
	Paths []string          `json:"paths,omitempty"`
	Host  string            `json:"host,omitempty"`
	Port  int               `json:"port,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	// Services start first, in order.
	Services []repro.Service `json:"services,omitempty"`
	// Setup runs once for each revision, and every attempt starts from the state that it leaves.
	Setup [][]string `json:"setup,omitempty"`
	// Before is sent once the application has started.
	Before []request.Request `json:"before,omitempty"`
	// Values are for the fields that need an existing row.
	Values map[string]string `json:"values,omitempty"`
	Login  []request.Request `json:"login,omitempty"`
	// Headers are sent once logged in.
	Headers map[string]string `json:"headers,omitempty"`
}

// Address is the host and port that the application listens on.
func (o Options) Address() string {
	return net.JoinHostPort(cmp.Or(o.Host, "127.0.0.1"), strconv.Itoa(o.Port))
}

// HasLogin reports whether the policy says how to become a user.
func (o Options) HasLogin() bool { return len(o.Login)+len(o.Headers) > 0 }

// Owner is the index of the application that a file belongs to, or -1. Paths come before Dir, and the deepest Dir
// wins. A lone application without paths has every file, since it may import from outside its directory.
func Owner(apps []Options, file string) int {
	owner := -1
	for i, app := range apps {
		for _, pattern := range app.Paths {
			if doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file) {
				return i
			}
		}
		holds := len(apps) == 1 || app.Dir == "" || strings.HasPrefix(file, app.Dir+"/")
		if app.Paths == nil && holds && (owner < 0 || len(app.Dir) > len(apps[owner].Dir)) {
			owner = i
		}
	}
	return owner
}
