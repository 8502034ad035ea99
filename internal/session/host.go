// Package session keeps open sandboxes and live servers, for one attempt or for a search's many tries.
//
// A Host makes a Stage of a revision, a Stage opens Boxes, and a Box runs steps and servers.
package session

import (
	"sync/atomic"
	"time"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/workspace"
)

// Config is what all sessions of a run share.
type Config struct {
	Backend sandbox.Backend
	Repo    *workspace.Repo
	// Checkouts are the revisions' directories on the host.
	Checkouts []string
	// Change is zero without a base.
	Change Change
	// Workspace has its Mounts resolved.
	Workspace    workspace.Options
	Limits       sandbox.Limits
	Timeout      time.Duration
	BuildTimeout time.Duration
	// Jobs is how many attempts and builds run at once.
	Jobs int
}

// Host finds tools and builds revisions, each once. It is safe for concurrent use.
type Host struct {
	Config
	// witnesses has the directory of the witness's code for each Python.
	witnesses concurrent.Memo[string, string]
	finder    *toolchain.Finder
	// running bounds the attempts and builds that run programs. underWay also counts the attempts whose
	// sandboxes are being opened or read meanwhile, so that no core waits for that.
	running, underWay slots
	prepared          concurrent.Memo[prepareKey, *sandbox.Layer]
	browsers          browsers
	// servesBase is the head's build, if it read nothing that the base has otherwise.
	servesBase atomic.Pointer[sandbox.Layer]
}

// NewHost starts nothing yet.
func NewHost(config Config) *Host {
	jobs := max(1, config.Jobs)
	return &Host{
		Config:  config,
		finder:  toolchain.NewFinder(config.Backend.Info().HostTools),
		running: make(slots, jobs), underWay: make(slots, jobs+(jobs+1)/2),
	}
}

// Admit waits until there is room for another open sandbox.
func (h *Host) Admit() (leave func()) { return h.underWay.take() }

// NewTurn gives a hold on a core, which begins with the first program that a box starts under it.
func (h *Host) NewTurn() *Turn { return &Turn{slots: h.running} }
