package workspace

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// TreeID identifies the working tree's own files as they are at the call.
func (r *Repo) TreeID(ctx context.Context) (string, error) {
	now, err := Open(ctx, r.root, r.tempDir)
	if err != nil {
		return "", err
	}
	scanned, err := scanCheckout(ctx, now.root, now.repo, r.hidden())
	if err != nil {
		return "", err
	}
	return newRevision(now, "", scanned, nil).TreeID(ctx)
}

// TreeID identifies the content of a revision's own files. Staging or committing them does not change it.
// It leaves out every proofgate-out directory, and what Head was told to hide.
func (v *Revision) TreeID(ctx context.Context) (string, error) {
	return v.TreeIDWithout(ctx, func(string) bool { return false })
}

// TreeIDWithout is TreeID for some of the files.
func (v *Revision) TreeIDWithout(ctx context.Context, leaveOut func(name string) bool) (string, error) {
	files, err := v.files(ctx)
	if err != nil {
		return "", err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file entry) bool {
		return strings.Contains("/"+file.path, "/"+finding.DefaultOut+"/") || leaveOut(file.path)
	})
	var unknown []*entry
	for i := range files {
		if files[i].id == "" {
			unknown = append(unknown, &files[i])
		}
	}
	if err := identify(ctx, unknown); err != nil {
		return "", err
	}
	sum := sha256.New()
	out := bufio.NewWriter(sum)
	for _, file := range files {
		if file.id == "" {
			file.id = unreadableID(file.host())
		}
		for _, field := range [...]string{file.mode, " ", file.id, " ", file.path, "\x00"} {
			_, _ = out.WriteString(field)
		}
	}
	err = out.Flush()
	return hex.EncodeToString(sum.Sum(nil)), err
}

func unreadableID(host string) string {
	info, err := os.Lstat(host)
	if err != nil {
		return "gone"
	}
	return fmt.Sprintf("%d@%d", info.Size(), info.ModTime().UnixNano())
}
