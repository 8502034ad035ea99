package workspace

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"runtime"
	"strings"

	"proofgate/internal/concurrent"
)

// identify fills in the ids that git would give to files on disk. One that cannot be read stays without.
func identify(ctx context.Context, files []*entry) error {
	convertible := make([]bool, len(files))
	if err := concurrent.Each(ctx, len(files), runtime.GOMAXPROCS(0), func(i int) { files[i].id, convertible[i] = files[i].blobID() }); err != nil {
		return err
	}
	bySource := map[*repository][]*entry{}
	for i, file := range files {
		if convertible[i] && file.source != nil {
			bySource[file.source] = append(bySource[file.source], file)
		}
	}
	for source, files := range bySource {
		source.identifyConverted(ctx, files)
	}
	return ctx.Err()
}

// blobID also says whether the content has line endings or keywords that git may convert on the way in.
func (e entry) blobID() (id string, convertible bool) {
	sum := &blobHash{Hash: sha1.New()}
	if e.source != nil && e.source.config["extensions.objectformat"] == "sha256" {
		sum.Hash = sha256.New()
	}
	if e.mode == modeLink {
		text, err := os.Readlink(e.host())
		if err != nil {
			return "", false
		}
		fmt.Fprintf(sum.Hash, "blob %d\x00%s", len(text), text)
		return hex.EncodeToString(sum.Sum(nil)), false
	}
	file, info, err := openRegular(e.host())
	if err != nil {
		return "", false
	}
	defer file.Close()
	fmt.Fprintf(sum.Hash, "blob %d\x00", info.Size())
	if _, err := io.CopyN(sum, file, info.Size()); err != nil {
		return "", false
	}
	return hex.EncodeToString(sum.Sum(nil)), sum.convertible
}

type blobHash struct {
	hash.Hash
	convertible bool
}

func (h *blobHash) Write(chunk []byte) (int, error) {
	h.convertible = h.convertible || bytes.IndexByte(chunk, '\r') >= 0 || bytes.Contains(chunk, []byte("$Id:"))
	return h.Hash.Write(chunk)
}

// identifyConverted asks git, which knows the attributes. If it fails, the ids
// of the raw content stand, which can only make a file look changed.
func (r *repository) identifyConverted(ctx context.Context, files []*entry) {
	var input strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	for _, file := range files {
		name, _ := relativeTo(r.Top, file.host())
		input.WriteString(`"` + escape.Replace(name) + "\"\n")
	}
	output, _ := r.In(r.Top).Feed(ctx, input.String(), "hash-object", "--stdin-paths")
	if ids := strings.Fields(output); len(ids) == len(files) {
		for i, file := range files {
			file.id = ids[i]
		}
	}
}
