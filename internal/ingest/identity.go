package ingest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/finding"
)

// namer gives ids to findings that came without one. An id has no line number in it,
// so it stays the same when lines above the finding move.
type namer struct {
	// alike groups the findings that nothing but their order in the source tells apart.
	alike map[string][]occurrence
}

type occurrence struct {
	finding *finding.Finding
	column  int
}

// add notes a finding, with the source text that it is about.
func (n *namer) add(f *finding.Finding, content string, column int) {
	// Only the first word: a product's edition, as in "Semgrep OSS", changes with a login.
	tool, _, _ := strings.Cut(strings.ToLower(f.Tool), " ")
	parts := []string{
		IDStart(f.Rule),
		slug(path.Base(f.File)),
		shortHash(tool, lastingRule(f.Rule), lastingPath(f.File), strings.Join(strings.Fields(content), "")),
	}
	id := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-")
	if n.alike == nil {
		n.alike = map[string][]occurrence{}
	}
	f.MadeID = true
	n.alike[id] = append(n.alike[id], occurrence{f, column})
}

// IDStart is what the ids that are made for a rule's findings begin with.
func IDStart(rule string) string {
	if last := slug(rule[strings.LastIndexByte(rule, '.')+1:]); strings.TrimFunc(last, isDigit) != "" {
		return last
	}
	return cmp.Or(slug(rule), "finding")
}

// lastingRule drops a directory that differs from one CI job to the next. Semgrep puts that of its
// rules before each rule's id, with dots for slashes: "tmp.tmp.aB3xQ7.rules.shell-call".
func lastingRule(rule string) string {
	if !strings.Contains(rule, ".") {
		return rule
	}
	parts := strings.Split(rule, ".")
	dirs := parts[:len(parts)-1]
	roots := []string{"home", "Users", "var", "private", "builds", "codebuild", "__w", "mnt", "opt", "run"}
	if len(dirs) > 1 && slices.Contains(roots, dirs[0]) || slices.ContainsFunc(dirs, isTemporary) {
		return parts[len(dirs)]
	}
	return rule
}

// lastingPath does the same for a file outside the checkout.
func lastingPath(name string) string {
	if isAbsolute(name) && slices.ContainsFunc(strings.Split(path.Dir(name), "/"), isTemporary) {
		return path.Base(name)
	}
	return name
}

func isTemporary(dir string) bool {
	dir = strings.ToLower(strings.TrimLeft(dir, "_."))
	return dir == "temp" || strings.HasPrefix(dir, "tmp") && !strings.HasPrefix(dir, "tmpl")
}

// assign numbers like findings from the top of the file down, whatever order the scanner listed them in.
func (n *namer) assign() {
	for id, group := range n.alike {
		slices.SortStableFunc(group, func(a, b occurrence) int {
			return cmp.Or(cmp.Compare(a.finding.Line, b.finding.Line), cmp.Compare(a.column, b.column), cmp.Compare(a.finding.Title, b.finding.Title))
		})
		group[0].finding.ID = id
		for i, later := range group[1:] {
			later.finding.ID = id + "-" + strconv.Itoa(i+2)
		}
	}
}

// slug keeps what needs no quoting in a shell, YAML or a URL.
func slug(text string) string {
	const longest = 48
	needsQuotes := func(r rune) bool {
		return !isDigit(r) && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '.' && r != '_'
	}
	if strings.ContainsFunc(text, needsQuotes) {
		text = strings.Join(strings.FieldsFunc(text, needsQuotes), "-")
	}
	return strings.Trim(text[:min(len(text), longest)], "-.")
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// withSuffix extends an id, which it first shortens if the two would pass the limit.
func withSuffix(id, suffix string) string {
	return strings.ToValidUTF8(id[:min(len(id), maxIDBytes-len(suffix)-1)], "") + "-" + suffix
}
