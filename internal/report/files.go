// Package report writes a run's result as JSON, SARIF, Markdown, HTML and terminal text.
package report

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// summaryBytes keeps summary.md under the 1 MiB at which GitHub drops a step summary.
const summaryBytes = 1_000_000

// stagedSuffix ends the name of a file that is still being written.
const stagedSuffix = ".proofgate-tmp"

// output is one file of an output directory.
type output struct {
	name  string
	write func(io.Writer, *evidence.Report) error
}

// outputs lists a report's files, with report.json last: once it is there, the others are.
func outputs(r *evidence.Report) []output {
	files := []output{{finding.SARIFFile, writeSARIF}, {finding.MarkdownFile, writeSummary}, {finding.HTMLFile, writeHTML}}
	if hasReceipt(r) {
		files = append(files, output{finding.ReceiptFile, writeReceipt})
	}
	return append(files, output{finding.JSONFile, writeJSON})
}

// Failed is the report of a run that could not be carried out.
func Failed(cause error) *evidence.Report {
	return &evidence.Report{
		Schema: evidence.Schema, Version: evidence.Version, ToolVersion: evidence.ToolVersion,
		StartedAt: time.Now().UTC(),
		Gate:      evidence.Decision{Result: evidence.ResultError, Violations: []evidence.Violation{}, Error: cause.Error()},
		Findings:  []evidence.Assessment{},
	}
}

// Begin replaces any earlier report in dir with one of a run that did not finish,
// so that a run which is killed leaves no pass behind.
func Begin(dir string) error {
	defer removeAbandoned(dir)
	return Write(dir, Failed(errors.New("the run did not finish: it is still going, or it was killed; run it again")))
}

// Write saves every file of the report in dir, each atomically. If it fails,
// dir holds a report of that failure, or none. It replaces no file of another program.
func Write(dir string, r *evidence.Report) error {
	if err := makeDirectory(dir); err != nil {
		return fmt.Errorf("cannot create the output directory: %w\ngive --out a directory that you can write to", err)
	}
	unlock := sync.OnceFunc(lockDirectory(dir))
	defer unlock()
	for _, file := range outputs(r) {
		if err := refuseForeign(filepath.Join(dir, file.name)); err != nil {
			unlock() // The lock may hold the last descriptor, and it takes one to tell whose a file is.
			discardFiles(dir)
			return err
		}
	}
	err := replaceFiles(dir, r)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("cannot write the report in %s: %w\nfree some space, or give --out a directory that you can write to", dir, err)
	discardFiles(dir)
	if replaceFiles(dir, Failed(err)) != nil {
		unlock()
		discardFiles(dir)
	}
	return err
}

// WritePublic adds, to the files that Write saved, the report without what is withheld.
func WritePublic(dir string, public *evidence.Report) error {
	if err := refuseForeign(filepath.Join(dir, finding.PublicFile)); err != nil {
		return err
	}
	staged := stagedPath(dir, finding.PublicFile, rand.Text())
	defer os.Remove(staged)
	err := createFile(staged, func(w io.Writer) error { return writeJSON(w, public) })
	if err == nil {
		err = os.Rename(staged, filepath.Join(dir, finding.PublicFile))
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", finding.PublicFile, err)
	}
	return nil
}

// removeAbandoned removes the staged files of runs that were killed as they wrote.
// A recent one may belong to a run that is still writing.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir) // Write reports a directory that is unusable.
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), stagedSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// makeDirectory keeps a directory that it creates out of git. One that exists is the user's.
func makeDirectory(dir string) error {
	dir = filepath.Clean(dir)
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	err := createFile(filepath.Join(dir, ".gitignore"), func(w io.Writer) error {
		_, err := io.WriteString(w, "*\n")
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return nil // Another run made the directory in the same moment.
	}
	return err
}

// replaceFiles writes every file under a name of its own before it renames any.
// A rename replaces a symbolic link, and never follows it.
func replaceFiles(dir string, r *evidence.Report) error {
	files, id := outputs(r), rand.Text()
	staged := func(file output) string { return stagedPath(dir, file.name, id) }
	failures := make([]error, len(files))
	var writers sync.WaitGroup
	for i, file := range files {
		writers.Go(func() {
			failures[i] = createFile(staged(file), func(w io.Writer) error { return file.write(w, r) })
		})
	}
	writers.Wait()

	err := cmp.Or(failures...)
	for _, path := range replaceable(dir) {
		// A file that this report lacks is an earlier run's.
		if err == nil && !slices.ContainsFunc(files, func(file output) bool { return file.name == filepath.Base(path) }) {
			err = removeIfThere(path)
		}
	}
	for _, file := range files {
		if err == nil {
			err = os.Rename(staged(file), filepath.Join(dir, file.name))
		}
		if err != nil {
			os.Remove(staged(file))
		}
	}
	return err
}

func stagedPath(dir, name, id string) string { return filepath.Join(dir, "."+name+"."+id+stagedSuffix) }

func createFile(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, file.Close())
}

func writeSummary(w io.Writer, r *evidence.Report) error {
	_, err := io.WriteString(w, Markdown(r, MarkdownOptions{MaxBytes: summaryBytes}))
	return err
}

func writeSARIF(w io.Writer, r *evidence.Report) error {
	data, err := SARIF(r)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func hasReceipt(r *evidence.Report) bool { return r.Audit != nil && len(r.Audit.Receipt) > 0 }

func writeReceipt(w io.Writer, r *evidence.Report) error {
	return newEncoder(w, "", "  ").Encode(r.Audit.Receipt)
}
