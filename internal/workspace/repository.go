package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"proofgate/internal/git"
)

func pointedTo(from, pointer string) string {
	if filepath.IsAbs(pointer) {
		return pointer
	}
	return filepath.Join(from, pointer)
}

// repository is a git repository, seen from one directory of its working tree.
type repository struct {
	git.Location
	git.Runner
	// prefix leads from the top to that directory: "services/api/" or "".
	prefix string
	config map[string]string
	index  func() (listing, error)
}

func openRepository(ctx context.Context, at git.Location, dir string) (*repository, error) {
	connected, err := at.Open()
	if err != nil {
		return nil, err
	}
	r := &repository{Location: at, Runner: connected.In(dir), config: map[string]string{}}
	if name, _ := relativeTo(at.Top, dir); name != "." {
		r.prefix = name + "/"
	}
	if err := r.readConfig(ctx); err != nil {
		return nil, fmt.Errorf("reading the repository in %q: %w", at.Top, err)
	}
	r.index = sync.OnceValues(func() (listing, error) { return r.readIndex(context.WithoutCancel(ctx)) })
	return r, nil
}

// readConfig also turns off every content filter, which git would run to compare a file with the index.
func (r *repository) readConfig(ctx context.Context) error {
	output, err := r.Run(ctx, "config", "--list", "-z")
	if err != nil {
		return err
	}
	for _, record := range git.Records(output) {
		key, value, _ := strings.Cut(record, "\n")
		r.config[key] = value
		if !strings.HasPrefix(key, "filter.") {
			continue
		}
		if strings.Contains(key, "=") {
			return fmt.Errorf("the git setting %q cannot be turned off; rename the filter", key)
		}
		r.Runner = r.With(key + "=")
	}
	return nil
}

// readIndex leaves without an object id the entries whose files git would not look at.
func (r *repository) readIndex(ctx context.Context) (listing, error) {
	output, err := r.Run(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return nil, err
	}
	lines := git.Records(output)
	index := make(listing, 0, len(lines))
	for _, record := range lines {
		fields, name, _ := strings.Cut(record, "\t")
		tag, fields, _ := strings.Cut(fields, " ")
		mode, fields, _ := strings.Cut(fields, " ")
		id, stage, _ := strings.Cut(fields, " ")
		if (tag != "H" || stage != "0") && mode != modeSubmodule {
			id = ""
		}
		index = append(index, entry{path: name, mode: mode, id: id})
	}
	return index, nil
}

// commitID is "" if ref names no commit that the repository has.
func (r *repository) commitID(ctx context.Context, ref string) (string, error) {
	output, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if git.AnsweredNo(err) {
		return "", nil
	}
	return strings.TrimSpace(output), err
}

func (r *repository) readCommit(ctx context.Context, id string) (listing, error) {
	output, err := r.Run(ctx, "ls-tree", "-r", "-z", id)
	if err != nil {
		return nil, err
	}
	lines := git.Records(output)
	files := make(listing, 0, len(lines))
	for _, record := range lines {
		fields, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(fields, " ")
		if !local(name) {
			return nil, fmt.Errorf("commit %s holds the path %q, which leaves the repository", id, name)
		}
		files = append(files, entry{path: name, mode: mode, id: fields[strings.LastIndexByte(fields, ' ')+1:], source: r})
	}
	return files, nil
}

// outerRules gives the ignore rules that come from outside the directory, and whether they ignore it.
func (r *repository) outerRules() (rules *ignoreRules, ignored bool) {
	rules = rules.with("", readSmall(r.excludesFile())).with("", readSmall(filepath.Join(r.CommonDir, "info", "exclude")))
	at := ""
	for part := range strings.SplitSeq(r.prefix, "/") {
		if part == "" {
			break
		}
		rules = rules.with(at, readIgnoreFile(hostPath(r.Top, at)))
		ignored = ignored || rules.ignores(at+part, true)
		at += part + "/"
	}
	return rules, ignored
}

func (r *repository) excludesFile() string {
	if file, ok := r.config["core.excludesfile"]; ok {
		return pointedTo(r.Top, expandHome(file))
	}
	return filepath.Join(configHome(), "git", "ignore")
}

func (r *repository) trustsFileModes() bool {
	switch strings.ToLower(r.config["core.filemode"]) {
	case "false", "no", "off", "0":
		return false
	}
	return true
}

func configHome() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return dir
	}
	return expandHome("~/.config")
}

func expandHome(host string) string {
	home, err := os.UserHomeDir()
	if err != nil || host != "~" && !strings.HasPrefix(host, "~/") {
		return host
	}
	return filepath.Join(home, host[1:])
}
