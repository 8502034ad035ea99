package workspace

import (
	"math/rand/v2"
	"strings"
	"testing"

	"proofgate/internal/git"
)

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	names := []string{"a", "b", "ab", "a.o", "b.c", "{a,b}", "a ", "#a", "!a", "1", "é", ".h", "a*"}
	globs := append([]string{"*", "**", "*.o", "a*", "*b", "?", "??", "[ab]", "[!a]", "[^a-b]*", "*.[oc]", "[[:digit:]]", `a\ `, `\#a`, `\!a`,
		`a\*`, "**b", "[a", `a\`, "[]a]", "[[:alpha:]1]", "*.*", "[a-]"}, names...)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	join := func(from []string, most int) string {
		parts := make([]string, 1+random.IntN(most))
		for i := range parts {
			parts[i] = pick(from...)
		}
		return strings.Join(parts, "/")
	}
	rules := func() string {
		var text strings.Builder
		for range 1 + random.IntN(4) {
			text.WriteString(pick("", "", "!") + pick("", "", "/", "**/") + join(globs, 1+random.IntN(3)) + pick("", "", "", "/", "/**", "  ") + pick("\n", "\r\n"))
		}
		return text.String()
	}
	p := plain(t, nil)
	p.git("init", "-q")
	for _, name := range names {
		p.write(files{"a/" + name: "", "b/" + name + "/a": "", "b/" + name + "/é": "", "ab/a/" + name + "/a.o": "", "ab/b/" + name: ""})
		if !exists(p.path(name)) {
			p.write(files{name: ""})
		}
	}
	p.git("config", "core.excludesFile", p.path(".git/global"))
	repo := p.open()
	for range 150 {
		written := files{".gitignore": rules(), "ab/.gitignore": rules(), ".git/info/exclude": pick("", "", rules()), ".git/global": pick("", "", rules())}
		p.write(written)
		scanned, err := scanCheckout(t.Context(), repo.root, repo.repo, nil)
		p.ok(err)
		listed, err := repo.repo.Run(t.Context(), "ls-files", "-z", "--others", "--exclude-standard")
		p.ok(err)
		ours, theirs := setOf(scanned.parts[0].files), setOf(git.Records(listed))
		for name := range setOf(scanned.parts[0].files, git.Records(listed)) {
			if ours[name] != theirs[name] {
				t.Errorf("git ignores %q: %v, under %q", name, !theirs[name], written)
				break
			}
		}
	}
}
