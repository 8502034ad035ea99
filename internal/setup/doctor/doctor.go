// Package doctor says which sandbox backends and toolchains work on this host, by using them.
package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/policy"
	"proofgate/internal/sandbox"
)

// Options is what to examine.
type Options struct {
	Repo, Policy string
	// Backend names the only one to probe. It may be "" or "auto".
	Backend string
}

// Report is what was found.
type Report struct {
	Schema      string `json:"schema"`
	Version     int    `json:"version"`
	ToolVersion string `json:"toolVersion"`
	Host        Host   `json:"host"`
	// OK says that a run could start or, where one backend was asked about, that it works.
	OK bool `json:"ok"`
	// PolicyError says why the defaults were used in place of the repository's policy.
	PolicyError string `json:"policyError,omitempty"`
	// Selected is the backend that a run would use, or "". The toolchains were tried in it.
	Selected   string      `json:"selected"`
	Backends   []Backend   `json:"backends"`
	Toolchains []Toolchain `json:"toolchains"`
	// Apps are the repository's web applications, each started and logged in to.
	Apps []evidence.App `json:"apps,omitempty"`
	// BrowserProblem says why their cross-site scripting cannot be proved.
	BrowserProblem string `json:"browserProblem,omitempty"`
}

// Host is what a bug report needs to know of the machine.
type Host struct {
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	Kernel string `json:"kernel,omitempty"`
	UID    int    `json:"uid"`
}

// Backend is one backend's probe.
type Backend struct {
	Name      string            `json:"name"`
	Works     bool              `json:"works"`
	Assurance sandbox.Assurance `json:"assurance,omitempty"`
	Enforced  []string          `json:"enforced,omitempty"`
	// Lacks names what a proof cannot use there.
	Lacks []string `json:"lacks,omitempty"`
	// Problem says why it does not work, or why the policy rules it out.
	Problem string `json:"problem,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
}

// Examine probes the host. Its error is for bad options and interruptions, never for what it finds.
func Examine(ctx context.Context, o Options) (r *Report, err error) {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease") // Only Linux has it.
	r = &Report{
		Schema: "proofgate/doctor", Version: 1, ToolVersion: evidence.ToolVersion, Toolchains: []Toolchain{},
		Host: Host{OS: runtime.GOOS, Arch: runtime.GOARCH, Kernel: strings.TrimSpace(string(kernel)), UID: os.Geteuid()},
	}
	root, err := repositoryRoot(o.Repo)
	if err != nil {
		return nil, err
	}
	rules, err := readPolicy(o)
	if err != nil {
		rules, r.PolicyError = policy.Default(), err.Error()
	}
	options, err := gate.SandboxOptions(rules.Sandbox, o.Backend)
	if err != nil {
		return nil, err
	}
	tempDir, removeTemp, err := sandbox.TempDir()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, removeTemp(), ctx.Err()) }()
	names := []string{sandbox.Namespaces, sandbox.Container, sandbox.Landlock}
	onlyOne := o.Backend != "" && o.Backend != sandbox.Auto
	if onlyOne {
		names = []string{o.Backend}
	}
	for _, name := range names {
		found, backend := probe(ctx, name, options, tempDir)
		if r.Backends = append(r.Backends, found); backend == nil {
			continue
		}
		if r.Selected == "" && found.Problem == "" && (options.Backend == sandbox.Auto || options.Backend == name) {
			r.Selected, r.Toolchains = name, tryToolchains(ctx, backend, root, options.Limits, rules.Workspace.Tools)
		}
		if err := backend.Close(); err != nil {
			return nil, err
		}
	}
	if !onlyOne && root != "" && r.Selected != "" && r.PolicyError == "" {
		r.tryApps(ctx, o)
	}
	r.OK = onlyOne && r.Backends[0].Works || r.Selected != "" && r.PolicyError == "" && !r.appIsBroken()
	return r, nil
}

func (r *Report) tryApps(ctx context.Context, o Options) {
	trial, err := gate.TryApps(ctx, gate.Options{Repo: o.Repo, Policy: o.Policy, Backend: r.Selected})
	if r.Apps = trial.Apps; err != nil {
		r.Apps = append(r.Apps, evidence.App{Error: err.Error()})
	}
	if len(r.Apps) > 0 && trial.NoBrowser != nil {
		r.BrowserProblem = trial.NoBrowser.Error()
	}
}

// appIsBroken is only for what the policy says: an application that could not be worked out stops no run.
func (r *Report) appIsBroken() bool {
	return slices.ContainsFunc(r.Apps, func(app evidence.App) bool { return app.Undecided })
}

// repositoryRoot is "" for a directory that is no project, such as a home, whose tools would count as a checkout's.
func repositoryRoot(dir string) (string, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", errors.New("--repo: there is no directory " + dir)
	}
	for _, mark := range []string{".git", finding.ProjectDir} {
		if _, err := os.Stat(filepath.Join(root, mark)); err == nil {
			return root, nil
		}
	}
	return "", nil
}

func readPolicy(o Options) (policy.Policy, error) {
	usual := filepath.Join(o.Repo, policy.DefaultPath)
	names := []string{usual, strings.TrimSuffix(usual, ".yml") + ".yaml"}
	if o.Policy != "" {
		names = []string{o.Policy}
	}
	for _, name := range names {
		if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) && o.Policy == "" {
			continue
		}
		data, err := decode.ReadFile(name, policy.MaxFileBytes)
		if err != nil {
			return policy.Policy{}, err
		}
		return policy.Parse(name, data)
	}
	return policy.Default(), nil
}

// probe opens a backend whatever the policy says of it. The caller closes it, if it is not nil.
func probe(ctx context.Context, name string, options sandbox.Options, tempDir string) (Backend, sandbox.Backend) {
	backend, err := sandbox.Select(ctx, sandbox.Options{Backend: name, Images: options.Images, Limits: options.Limits}, tempDir)
	if why, explained := errors.AsType[*sandbox.Unavailable](err); explained {
		return Backend{Name: name, Problem: why.Cause.Error(), Remedy: why.Remedy}, nil
	}
	if err != nil {
		return Backend{Name: name, Problem: err.Error()}, nil
	}
	info := backend.Info()
	found := Backend{Name: name, Works: true, Assurance: info.Assurance, Enforced: info.Enforced}
	if !info.Loopback {
		found.Lacks = append(found.Lacks, "callbacks", "services")
	}
	if !info.OwnPath {
		found.Lacks = append(found.Lacks, "editable installs")
	}
	if why := options.RulesOut(info); why != nil {
		found.Problem, found.Remedy = why.Cause.Error(), why.Remedy
	}
	return found, backend
}
