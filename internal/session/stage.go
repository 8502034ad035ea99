package session

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/witness"
	"proofgate/internal/workspace"
)

const (
	maxSourceBytes = 256 << 10
	// MaxPinBytes bounds a pinned file.
	MaxPinBytes = 8 << 20
)

// Plan says what will run on a revision. Only Revision is needed.
type Plan struct {
	Revision *workspace.Revision
	// Targets are the repository's files under test, which boxes cannot change.
	Targets []string
	// Knockout empties them or, with none, removes the repository.
	Knockout bool
	Lang     string
	// Commands holds every argv that will run, and Texts whatever else may name a tool by its placeholder.
	Commands [][]string
	Texts    []string
	// Files are those that will be laid in a box, and Pins those that take the place of the revision's own.
	Files, Pins map[string][]byte
	// Portable leaves the repository out but for Sources, which maps workspace paths to repository paths.
	Portable bool
	Sources  map[string]string
	// Loopback says that a server or the callback listener will run.
	Loopback bool
	// Hooks are compiled into Go programs, beside those of the watch.
	Hooks witness.Hooks
}

// Calls are the names by which the plan's Go files may call the repository's functions.
func (p Plan) Calls() (names []string) {
	for _, files := range []map[string][]byte{p.Files, p.Pins} {
		for name, data := range files {
			if path.Ext(name) == ".go" {
				names = append(names, witness.GoCalls(repro.Fill(string(data), func(repro.Placeholder) string { return "0" }))...)
			}
		}
	}
	return names
}

// Stage is what boxes start from: a revision after workspace.prepare, and its tools. It never changes.
type Stage struct {
	Host *Host
	Plan
	// Located are the targets as the revision has them. Plan.Targets has their paths.
	Located []workspace.Target
	Tree    *sandbox.Tree
	Kit     toolchain.Kit

	request toolchain.Request
}

// Stage finds a plan's tools, and builds its revision unless that is done.
func (h *Host) Stage(ctx context.Context, plan Plan) (*Stage, error) {
	if info := h.Backend.Info(); plan.Loopback && !info.Loopback {
		return nil, Fail(finding.CodeUnsupported,
			"the %s backend has no private loopback, which callbacks and services need: use the namespaces or container backend", info.Name)
	}
	s, err := h.withTools(plan)
	if err != nil {
		return nil, err
	}
	if plan.Portable {
		s.Tree, err = h.portableTree(plan)
	} else {
		s.Tree, err = h.tree(ctx, s.Plan, s.Kit)
	}
	if err != nil {
		return nil, err
	}
	if plan.Knockout && s.Kit.Compiles() {
		// What the whole revision compiles serves every knockout of it. A failure is for its own attempts to report.
		plan.Knockout = false
		_, _ = h.Stage(ctx, plan)
	} else {
		s.warm(ctx)
	}
	return s, nil
}

// withTools gives a stage that lacks only its tree.
func (h *Host) withTools(plan Plan) (s *Stage, err error) {
	s = &Stage{Host: h, Plan: plan}
	if s.Located, err = locate(plan.Revision, plan.Targets); err != nil {
		return nil, err
	}
	s.Targets = nil
	for _, target := range s.Located {
		s.Targets = append(s.Targets, target.Path)
	}
	texts := slices.Concat(slices.Concat(plan.Commands...), plan.Texts, slices.Collect(maps.Values(h.Workspace.Env)))
	s.request = toolchain.Request{
		Root: plan.Revision.DependencyDir(), Lang: plan.Lang, Placeholders: repro.ToolsIn(texts), Programs: h.Workspace.Tools,
		Commands: plan.Commands, Texts: texts, Files: plan.Files, Limits: h.Limits,
	}
	if plan.Portable {
		s.request.Root, s.request.Absent = "", s.request.Root
	}
	s.Kit, err = h.findKit(s.request)
	return s, err
}

func (h *Host) findKit(request toolchain.Request) (toolchain.Kit, error) {
	kit, err := h.finder.Kit(request)
	if err != nil {
		return kit, Fail(finding.CodeUnsupported, "%v", err)
	}
	return kit, nil
}

// warm ignores failure. A cache that cannot be warmed costs time only, and the build's own timeout reports that.
func (s *Stage) warm(ctx context.Context) {
	h := s.Host
	if !s.Kit.Compiles() {
		return
	}
	defer h.running.take()()
	request := s.request
	if !s.Portable && len(s.Targets) > 0 {
		request.Overlay = func(dir, root string, env []string) ([]sandbox.File, []string, []string) {
			w := witness.Watch{Dir: dir, Root: root, Targets: s.Targets, Dormant: s.Hooks}
			return witness.GoGroundwork(w, s.Revision.WorkspaceFS(s.Targets), env)
		}
		request.OverlayKey = fmt.Sprintf("%#v", s.Hooks)
	}
	_ = h.finder.Warm(ctx, h.Backend, s.Tree, request, s.Kit)
}

// Over returns the stage with more layers on top, such as a build's output.
func (s *Stage) Over(layers ...*sandbox.Layer) *Stage {
	over, tree := *s, *s.Tree
	tree.Layers = slices.Concat(tree.Layers, layers)
	over.Tree = &tree
	return &over
}

// ForClient returns a stage for one command that has none of the repository, nor a tool from its checkout.
func (s *Stage) ForClient(argv []string) (*Stage, error) {
	client := *s
	client.Tree, client.request.Root, client.request.Absent = &sandbox.Tree{Path: s.Tree.Path}, "", s.Revision.DependencyDir()
	client.request.Programs, client.request.Offered, client.request.Commands = nil, s.request.Programs, [][]string{argv}
	kit, err := s.Host.findKit(client.request)
	client.Kit = kit
	return &client, err
}

func locate(revision *workspace.Revision, names []string) (targets []workspace.Target, err error) {
	for _, name := range names {
		target, found := revision.Locate(name)
		if found {
			targets = append(targets, target)
			continue
		}
		missing := Fail(finding.CodeTargetMissing, "the target %s does not exist in the workspace", name)
		if hidden := revision.HiddenAround(name); hidden != "" {
			missing.Text += ", since git ignores " + hidden + ": make the source that it is built from the target"
		}
		return nil, missing
	}
	return targets, nil
}
