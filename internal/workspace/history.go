package workspace

import (
	"bufio"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/concurrent"
	"proofgate/internal/git"
)

// Past is an earlier state of a revision's files.
type Past struct {
	// Commit is "" for files that are not committed.
	Commit string
	Read   func(name string) ([]byte, error)
	// Differs lists the files that may not be as the revision has them.
	Differs func() []string
}

// Edition is one change to a file: a commit's, or one that is not committed yet.
type Edition struct {
	// Name is what the file was called then.
	Name string
	// At is nil where the clone's history ends. Before is nil then too, and at the first commit.
	At, Before *Past
}

// History gives the editions of some of the revision's own files, newest first, through renames that changed nothing
// else. A file has none if git cannot say. The log is read once, when first needed, and only as far as they go back.
func (v *Revision) History(ctx context.Context, names []string) func(name string) []Edition {
	all := sync.OnceValue(func() map[string][]Edition {
		if repo := v.checkout.parts[0].repo; repo != nil && v.ID != "" && len(names) > 0 {
			return (&history{ctx: ctx, of: v, repo: repo}).editions(names)
		}
		return nil
	})
	return func(name string) []Edition { return all()[name] }
}

type history struct {
	ctx  context.Context
	of   *Revision
	repo *repository
	// uncommitted are the revision's files that may differ from its commit's.
	uncommitted []string
	pasts       concurrent.Memo[string, *Past]
}

func (h *history) editions(names []string) map[string][]Edition {
	var err error
	if h.uncommitted, err = h.findUncommitted(); err != nil {
		return nil
	}
	editions, current := map[string][]Edition{}, &Past{Read: h.readCurrent, Differs: func() []string { return nil }}
	// open maps the name that a file had at this point of the log to its name now.
	open, scope := map[string]string{}, pathSet{}
	for _, name := range names {
		if _, edited := slices.BinarySearch(h.uncommitted, name); edited {
			editions[name] = []Edition{{name, current, h.past(h.of.ID)}}
		}
		if h.of.edit != nil || h.of.repo.Tracked(name) {
			top, _, _ := strings.Cut(name, "/")
			open[name], scope[":(literal)"+top] = name, true
		}
	}
	if len(open) == 0 {
		return editions
	}
	boundary, _ := os.ReadFile(filepath.Join(h.repo.CommonDir, "shallow")) // A whole clone has none.
	h.log(scope.outermost(), func(change logged) bool {
		name, wanted := open[change.path]
		if !wanted {
			return true
		}
		edition := Edition{Name: change.path}
		if change.parent != "" || !strings.Contains(string(boundary), change.commit) {
			edition.At, edition.Before = h.past(change.commit), h.past(change.parent)
		}
		if change.status != 'M' {
			delete(open, change.path)
		}
		if change.status == 'R' {
			open[change.from] = name
		} else if change.status != 'D' {
			editions[name] = append(editions[name], edition)
		}
		return len(open) > 0
	})
	return editions
}

func (h *history) findUncommitted() ([]string, error) {
	if h.of.edit != nil {
		return nil, nil
	}
	files, err := h.of.files(h.ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	vouched := 0
	for _, file := range files {
		if file.id == "" && !h.of.repo.Tracked(file.path) {
			names = append(names, file.path)
		} else if file.id != "" && file.source == h.repo {
			vouched++
		}
	}
	args := []string{"diff-index", "-z", "--numstat", "--relative", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"}
	if index, err := h.repo.index(); err == nil && vouched == len(index) {
		args = append(args, "--cached") // Every file is as the index has it, so git need not look at each again.
	}
	output, err := h.repo.Run(h.ctx, append(args, h.of.ID, "--", ".")...)
	return sortedSet(append(names, numstatPaths(output)...)), err
}

// logged is what one commit did to one file. from is the old path of a rename.
type logged struct {
	commit, parent string
	status         byte
	path, from     string
}

// log calls visit, newest first, until it gives false. Exact renames need no content, which a partial clone lacks.
func (h *history) log(scope []string, visit func(logged) bool) {
	args := append([]string{"-c", "log.showSignature=false", "-c", "log.follow=false", "log", "--format=%H %P", "-z", "--root",
		"--name-status", "--find-renames=100%", "--relative", "--no-merges", "--no-color", h.of.ID, "--"}, scope...)
	// A log that ends early only leaves a file with fewer editions.
	_ = h.repo.Stream(h.ctx, "", func(output io.Reader) error {
		reader := bufio.NewReader(output)
		next := func() string { field, _ := reader.ReadString(0); return strings.TrimSuffix(field, "\x00") }
		var change logged
		for field := next(); len(strings.TrimSpace(field)) > 0; field = next() {
			if commit, parent, isHeader := strings.Cut(field, " "); isHeader {
				change.commit, change.parent = strings.TrimSpace(commit), parent
				continue
			}
			if change.status, change.path = strings.TrimSpace(field)[0], next(); change.status == 'R' {
				change.from, change.path = change.path, next()
			}
			if !visit(change) {
				break
			}
		}
		return nil
	}, args...)
}

func (h *history) readCurrent(name string) ([]byte, error) { return h.of.Source(name) }

// past asks git only for the files that have changed since.
func (h *history) past(commit string) *Past {
	if commit == "" {
		return nil
	}
	past, _ := h.pasts.Get(commit, func() (*Past, error) {
		differs := sync.OnceValues(func() ([]string, error) {
			if commit == h.of.ID {
				return h.uncommitted, nil
			}
			output, err := h.repo.Run(h.ctx, "diff-tree", "-r", "-z", "--name-only", "--relative", "--no-renames", commit, h.of.ID)
			return sortedSet(append(git.Records(output), h.uncommitted...)), err
		})
		return &Past{
			Commit:  commit,
			Differs: func() []string { names, _ := differs(); return names },
			Read: func(name string) ([]byte, error) {
				names, err := differs()
				if err != nil {
					return nil, err
				} else if !slices.ContainsFunc(slices.Collect(lineage(name)), func(at string) bool {
					_, changed := slices.BinarySearch(names, at)
					return changed
				}) {
					return h.readCurrent(name)
				}
				return h.repo.readBlob(h.ctx, commit, name, MaxSourceBytes)
			},
		}, nil
	})
	return past
}

// readBlob reads a commit's file, whose name may lead out of the directory but not out of the repository.
func (r *repository) readBlob(ctx context.Context, commit, name string, limit int64) (data []byte, err error) {
	if name = path.Join(r.prefix, name); !local(name) || strings.ContainsAny(name, "\r\n") {
		return nil, fs.ErrInvalid
	}
	err = r.Stream(ctx, commit+":"+name+"\n", func(output io.Reader) error {
		reader := bufio.NewReader(output)
		header, _ := reader.ReadString('\n')
		size, isBlob := blobSize(header)
		if !isBlob || size > limit {
			return fs.ErrNotExist
		}
		data = make([]byte, size)
		_, err := io.ReadFull(reader, data)
		return err
	}, "cat-file", "--batch", "--follow-symlinks")
	return data, err
}
