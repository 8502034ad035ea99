//go:build slow

package witness

import (
	"maps"
	"path"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func blame(cause *Cause) string {
	switch {
	case cause != nil && cause.ByRepository():
		return "repository"
	case cause != nil && !cause.Uncertain:
		return "reproducer"
	}
	return "unknown"
}

// Each archive holds a repository, a preamble for scripts, and scripts named "WHO EFFECT what it does".
func TestWhoCausedTheEffect(t *testing.T) {
	for program, language := range map[string]string{"python3": "python", "node": "node"} {
		scripts := archive(t, "cause/"+language)
		repository := maps.Clone(scripts)
		maps.DeleteFunc(repository, func(name, _ string) bool { return strings.Contains(name, " ") })
		for name, text := range scripts {
			if words := strings.Fields(name); len(words) > 1 {
				t.Run(language+"/"+name, func(t *testing.T) {
					t.Parallel()
					script := map[string]string{"python": "poc.py", "node": "poc.cjs"}[language]
					if strings.HasPrefix(text, "import ") && language == "node" {
						script = "poc.mjs"
					}
					files := maps.Clone(repository)
					files[script] = repository["preamble"+path.Ext(script)] + text
					s := newStage(t, files)
					s.Own = append(s.Own, "poc_plugin.py", "poc-plugin.mjs", "poc-worker.cjs")
					if words[1] == "existing" {
						testkit.WriteFiles(t, "/", map[string]string{s.Canaries[0]: "before"})
					}
					log, shown := s.run(t, interpreter(t, program), script)
					cause := map[string]*Cause{"canary": log.Changed, "existing": log.Changed, "secret": log.Read, "callback": log.Called}[words[1]]
					if got := blame(cause); got != words[0] {
						t.Errorf("blamed %s\n%s", got, shown)
					}
				})
			}
		}
	}
}
