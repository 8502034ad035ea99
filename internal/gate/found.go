package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/report"
	"proofgate/internal/repro"
	"proofgate/internal/search"
)

// foundDir holds the hits' reproducers, under --out. Each starts with foundComment, which tells it from a user's file.
const foundDir, foundComment = "found", "Found by Proofgate's search."

// fileNames are those that are taken.
type fileNames map[string]bool

// take makes a file's name, less its ending, from a finding's id.
func (taken fileNames) take(id string) string {
	const maxLength = 80
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(id), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_", r)
	}), "-")
	if stem = stem[max(0, len(stem)-maxLength):]; stem == "" || stem == "proof" {
		stem = "hit"
	}
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	taken[name] = true
	return name
}

// foundProof gives a hit its file's name, and the command that keeps it.
func foundProof(o Options, result *search.Result, names fileNames) link.Proof {
	id := result.Target.Finding.ID
	result.Draft.Comments = append([]string{foundComment}, result.Draft.Comments...)
	result.Search.Reproducer = path.Join(foundDir, names.take(id)+".yml")
	words := []string{"proofgate", "keep"}
	// The Action's directories are the runner's, and its reader has the report as a download.
	if o.Repo != "." && o.Additions == nil {
		words = append(words, "--repo", o.Repo)
	}
	if o.Out != finding.DefaultOut && o.Additions == nil {
		words = append(words, "--out", o.Out)
	}
	if strings.HasPrefix(id, "-") {
		words = append(words, "--")
	}
	result.Search.Keep = finding.ShellLine(append(words, id))
	return link.Proof{Entry: repro.Parse(result.Search.Reproducer, result.Draft.YAML(), nil), Origin: evidence.OriginSearch}
}

// proveOnBase proves what a search of the base found, for the finding of a head's version.
func (p *prover) proveOnBase(ctx context.Context, head *link.Version, found search.Result) (*evidence.Proof, error) {
	other := *head
	if other.Entry = repro.Parse(head.Path, found.Draft.YAML(), nil); other.Err != nil {
		return nil, other.Err
	}
	return p.proveOn(ctx, &other, p.revs.base)
}

// clearFound removes an earlier run's hits.
func clearFound(out string) {
	root, err := os.OpenRoot(out)
	if err != nil {
		return
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), foundDir+"/*.yml")
	for _, name := range names {
		if data, _ := root.ReadFile(name); bytes.HasPrefix(data, []byte("# "+foundComment)) {
			_ = root.Remove(name) // One that stays is refused when it is written again.
		}
	}
	if info, err := root.Lstat(foundDir); err == nil && info.IsDir() {
		_ = root.Remove(foundDir) // Only an empty one goes.
	}
}

// write saves the hits' reproducers.
func (s searched) write(out string) error {
	for _, result := range s.results {
		if result.Draft == nil {
			continue
		}
		if err := createIn(out, result.Search.Reproducer, result.Draft.YAML()); err != nil {
			return fmt.Errorf("cannot save what the search found: %w\nmove what is in the way, or give another --out", err)
		}
	}
	return nil
}

// createIn writes a new file, and follows no link out of dir.
func createIn(dir, name string, data []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Keep adds hits of the report in out to the repository's proofs: those with these ids, or with none, all.
// It returns the files that it wrote.
func Keep(repo, out string, ids []string) (written []string, err error) {
	saved, err := report.Read(out)
	if err != nil {
		return nil, err
	}
	hits, all := map[string]evidence.Assessment{}, []string{}
	for _, a := range saved.Findings {
		if a.Search != nil && a.Search.Result == evidence.SearchHit && a.Proof != nil {
			hits[a.ID], all = a, append(all, a.ID)
		}
	}
	for _, id := range ids {
		if _, isHit := hits[id]; !isHit {
			return nil, fmt.Errorf("the report has no hit with the id %q\nproofgate show lists the hits", id)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the report has no hit to keep\nrun proofgate run --search first")
	} else if len(ids) == 0 {
		ids = all
	}
	names := fileNames{}
	for _, id := range ids {
		ending, data := ".yml", foundFile(filepath.Dir(report.Locate(out)), hits[id])
		if data == nil {
			// A merged report has no folder beside it, and holds each reproducer as JSON.
			ending, data = ".json", saved.Reproducers[hits[id].Proof.ReproducerDigest]
		}
		if err := repro.Parse("hit"+ending, data, nil).Err; err != nil {
			return written, fmt.Errorf("the report does not hold the reproducer of %q: %w\nrun the search again", id, err)
		}
		name, err := addProof(repo, func() string { return names.take(id) + ending }, data)
		if err != nil {
			return written, err
		}
		written = append(written, name)
	}
	return written, nil
}

// addProof takes the first free name, since a finding's older proof may be for another way in.
func addProof(repo string, nextName func() string, data []byte) (string, error) {
	for {
		name := path.Join(finding.ProofsDir, nextName())
		if err := createIn(repo, name, data); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		if there, err := os.ReadFile(filepath.Join(repo, name)); err != nil {
			return name, fmt.Errorf("cannot add a proof: %w\nmove what is in the way", err)
		} else if bytes.Equal(there, data) {
			return name, fmt.Errorf("%s is there already\ncommit it with the fix", name)
		}
	}
}

// foundFile is nil if the hit's file is not beside the report, whose paths are not trusted.
func foundFile(dir string, hit evidence.Assessment) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	data, _ := root.ReadFile(path.Join(foundDir, path.Base(hit.Search.Reproducer)))
	return data
}
