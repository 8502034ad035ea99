package app

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/place"
	"proofgate/internal/repro"
)

// start is one command that may start an application.
type start struct {
	// entry is the file that shows it, and dir is where it runs.
	entry, dir string
	run        []string
	env        map[string]string
	language   place.Language
	// sure says that the entry is an application's, whether or not it starts.
	sure bool
	// rank orders the starts that are equally near a file, lowest first.
	rank int
	// holds lists the directories whose code it includes, where that is known.
	holds []string
}

// project is a revision's own files, as hints to how it starts.
type project struct {
	fs.FS
	files []string
}

func readProject(tree fs.FS) project { return project{tree, SourceFiles(tree)} }

// SourceFiles lists a revision's files, but for hidden ones, dependencies and test data.
func SourceFiles(tree fs.FS) (files []string) {
	const maxFiles = 100_000
	// A directory that cannot be read only hides hints.
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || name == ".":
		case len(files) == maxFiles:
			return fs.SkipAll
		case !entry.IsDir():
			files = append(files, name)
		case entry.Name()[0] == '.',
			slices.Contains([]string{"node_modules", "vendor", "venv", "site-packages", "testdata", "__pycache__"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// text is "" for a file that cannot be read, or is too large to be written by hand.
func (p project) text(name string) string {
	const maxBytes = 512 << 10
	if info, err := fs.Stat(p, name); err != nil || info.Size() > maxBytes {
		return ""
	}
	data, _ := fs.ReadFile(p, name)
	return string(decode.Text(data))
}

func (p project) has(name string) bool {
	_, err := fs.Stat(p, name)
	return err == nil
}

// nearest is the closest directory at or above dir that holds name, or else dir.
func (p project) nearest(dir, name string) string {
	for at := dir; ; at = path.Dir(at) {
		if p.has(path.Join(at, name)) {
			return at
		} else if at == "." {
			return dir
		}
	}
}

func findStarts(p project) []start {
	starts := slices.Concat(pythonStarts(p), nodeStarts(p), goStarts(p))
	for i := range starts {
		starts[i].dir = strings.TrimPrefix(path.Clean("/"+starts[i].dir), "/")
	}
	return starts
}

// within is the start of a path up to its first directory with one of these names, or "".
func within(file string, names ...string) string {
	parts := strings.Split(file, "/")
	if i := slices.IndexFunc(parts[:len(parts)-1], func(part string) bool { return slices.Contains(names, part) }); i >= 0 {
		return path.Join(parts[:i+1]...) + "/"
	}
	return ""
}

// likeliest picks the starts under dir that may serve a file, the nearest first. A library's example is
// an application only for its own files.
func likeliest(starts []start, dir, file string) (picked []int) {
	const maxTrials = 4
	language := place.LanguageOf(file)
	for i, s := range starts {
		aside := within(s.entry, "example", "examples", "_examples", "demo", "demos", "sample", "samples", "docs", "doc",
			"bench", "benchmark", "benchmarks", "tools", "scripts", "fixtures")
		asked := dir != "" && strings.HasPrefix(s.entry, dir+"/")
		fits := (language == "" || language == s.language) && (aside == "" || asked || strings.HasPrefix(file, aside))
		if fits && (dir == "" || asked) && (language == "" || s.holds == nil || slices.Contains(s.holds, path.Dir(file))) {
			picked = append(picked, i)
		}
	}
	// An application's own directory holds the file, or else the shallowest one does best.
	nearness := func(s start) int {
		if s.dir == "" || strings.HasPrefix(file, s.dir+"/") {
			return len(s.dir)
		}
		return -1 - strings.Count(s.dir, "/")
	}
	slices.SortStableFunc(picked, func(i, j int) int {
		a, b := starts[i], starts[j]
		return cmp.Or(nearness(b)-nearness(a), a.rank-b.rank, strings.Count(a.entry, "/")-strings.Count(b.entry, "/"))
	})
	return picked[:min(len(picked), maxTrials)]
}

// usualName ranks the names that an application's first file usually has before the others.
func usualName(file string) int {
	names := []string{"run", "server", "main", "__main__", "app", "wsgi", "asgi", "index", "www"}
	if i := slices.Index(names, strings.TrimSuffix(path.Base(file), path.Ext(file))); i >= 0 {
		return i
	}
	return len(names)
}

// exampleEnv reads the settings that a project suggests for the .env file that git ignores.
func exampleEnv(p project, dir string) map[string]string {
	env := map[string]string{}
	if p.has(path.Join(".", dir, ".env")) {
		return env
	}
	text := cmp.Or(p.text(path.Join(".", dir, ".env.example")), p.text(path.Join(".", dir, ".env.sample")))
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		value, _, _ = strings.Cut(value, " #")
		name, value = strings.TrimSpace(name), repro.Escape(strings.Trim(value, "\"' "))
		if value != "" && repro.CheckEnv(name, value) == nil && !strings.HasSuffix(name, "PATH") && name != "HOME" {
			env[name] = value
		}
	}
	return env
}

func relative(dir, file string) string { return strings.TrimPrefix(file, dir+"/") }
