package scan

import (
	"context"
	"io/fs"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
)

// file is a regular file, or a part of a reproducer.
type file struct {
	name    string
	size    int64
	mode    fs.FileMode
	content string
	attack  bool
}

func (f file) scan(ctx context.Context, profile Profile) []Finding {
	findings := f.checkStructure(profile)
	binary := strings.Contains(f.content[:min(len(f.content), 8*kib)], "\x00") && !utf8.ValidString(f.content)
	where := newPlace(profile, f.name, f.content)
	if binary && where.language == 0 && (isExecutable(f.content) || isArchive(f.content) || extension(f.name) == ".pyc") {
		return findings
	}
	if where.sourceMap {
		return append(findings, scanSourceMap(ctx, where, f.content)...)
	}
	// A shell reads the bytes whatever their byte order mark claims, so both readings are scanned.
	text := decode.Text(f.content)
	if !strings.HasSuffix(f.content, text) {
		findings = append(findings, scanText(ctx, where, text)...)
		text, where.binary = f.content, true
	}
	where.binary = where.binary || binary && where.language == 0
	return append(findings, scanText(ctx, where, text)...)
}

// scanSourceMap reads the quoted sources line by line, as the files that they were.
func scanSourceMap(ctx context.Context, where *place, content string) []Finding {
	var findings []Finding
	unquote := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`)
	number := 0
	for quoted := range strings.Lines(content) {
		number++
		for _, found := range scanText(ctx, where, unquote.Replace(quoted)) {
			found.Line = number
			findings = append(findings, found)
		}
	}
	return findings
}
