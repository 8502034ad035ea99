package generate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/setup/source"
)

const (
	ordinaryContent = "ordinary content"
	climbs          = 20

	readingCalls  = "open fopen openSync Open OpenFile read_text read_bytes readFile readFileSync createReadStream ReadFile"
	writingCalls  = "write_text write_bytes touch writeFile writeFileSync appendFile appendFileSync createWriteStream WriteFile Create creat"
	removingCalls = "remove unlink unlinkSync rm rmSync Remove RemoveAll"
	// copyingCalls read their first argument and write their second.
	copyingCalls = "copy copy2 copyfile move rename copyFile copyFileSync cp cpSync renameSync Rename"
	makingCalls  = "mkdir makedirs mkdirSync Mkdir MkdirAll"
	listingCalls = "listdir scandir iterdir readdir readdirSync ReadDir"
	pruningCalls = "rmtree rmdir rmdirSync"
)

// place is where a function looks for the file that its input names: dir/prefix + input + suffix.
type place struct{ dir, prefix, suffix string }

// named is the first path made of the input that one of these calls is given, or "".
func (p *plan) named(calls ...string) string {
	return p.handed(strings.Join(calls, " "), func(string) bool { return true })
}

// only reports whether the input reaches one of these calls, and none that opens a file.
func (p *plan) only(calls string) bool {
	return p.named(calls) != "" && p.named(readingCalls, writingCalls) == ""
}

func (p *plan) findPlace() place {
	name := cmp.Or(p.named(readingCalls, writingCalls, removingCalls), p.named(copyingCalls, makingCalls, listingCalls, pruningCalls))
	if name == "" {
		// Messages that quote the path have spaces.
		name = p.built(func(text string) bool { return !strings.ContainsAny(text, " \n") })
	}
	before, after, _ := strings.Cut(name, source.Input)
	dir, prefix := path.Split(before)
	return place{path.Clean(dir), prefix, after}
}

// canBePlanted is false for a directory that is not the attempt's to write in.
func (at place) canBePlanted() bool {
	return filepath.IsLocal(at.dir) || strings.HasPrefix(at.dir+"/", "/tmp/")
}

// traversal lays out the files of a path traversal. In its script, $1 is the canary or the secret's file.
type traversal struct {
	place
	// start and extension are what the function asks of each input.
	start, extension string
	// content is the printf format of a planted file.
	content string
	// lists says that the function gives a directory's names, so what is planted is a name.
	lists  bool
	script strings.Builder
}

func (t *traversal) mkdir(dir string) { fmt.Fprintf(&t.script, "mkdir -p %s\n", shellQuote(dir)) }

// put takes words for the shell.
func (t *traversal) put(name, text string) {
	if t.lists {
		fmt.Fprintf(&t.script, "mkdir -p %s/%s\n", name, text)
		return
	}
	fmt.Fprintf(&t.script, "printf '%s\\n' %s >%s\n", t.content, text, name)
}

// spread copies the ordinary file to the directories at the top and beside the code.
func (t *traversal) spread(name, beside string) {
	fmt.Fprintf(&t.script, `# The function has no directory of its own, and a fix may give it one.
for dir in ./*/ ./%s/*/; do cp -n %s "$dir" 2>/dev/null || true; done
`, shellQuote(beside), shellQuote(name))
}

func (t *traversal) ending() string { return t.extension + t.suffix }

// outside is the canary or the secret, under the name that the function will give it.
func (t *traversal) outside() string { return `"$1"` + shellQuote(t.folder()+t.ending()) }

// folder follows the goal's path where the input names a directory, since the goal itself is a file.
func (t *traversal) folder() string {
	if t.lists || strings.Contains(t.suffix, "/") {
		return "-folder"
	}
	return ""
}

// isRenamed reports whether the function reaches the goal under another name than its own.
func (t *traversal) isRenamed() bool { return t.folder()+t.ending() != "" }

// neighbour is in a directory whose name starts with the function's, which passes a check of the prefix. It may be "".
func (t *traversal) neighbour() string {
	if !filepath.IsLocal(t.dir) || t.dir == "." {
		return ""
	}
	return t.dir + "-private/file" + t.ending()
}

func (p *plan) newTraversal() *traversal {
	t := &traversal{place: p.findPlace(), content: "%s", lists: p.only(listingCalls) && p.named(removingCalls) == ""}
	if !t.canBePlanted() && p.moveDirectory(t.dir) {
		t.place = p.findPlace()
	}
	if strings.ContainsAny(t.dir+t.prefix+t.suffix, source.Unknown+source.Input) {
		p.gap("the function's directory could not be worked out: name it in proofgate_setup.sh")
		t.place = place{dir: scriptDirectory}
	}
	t.start, t.extension = p.affixes()
	if t.ending() == "" {
		t.extension = pattern(`(?m)^\.[a-z]\w*$`).FindString(strings.Join(p.fn.Strings(), "\n"))
	}
	if p.uses("json JSON") {
		if t.content = `{"name": "%s"}`; t.ending() == "" {
			t.extension = ".json"
		}
	}
	return t
}

func (p *plan) planPath() {
	t := p.newTraversal()
	if p.uses("extractall ZipFile tarfile") {
		p.gap("the path comes from an archive: have the script build one whose member is named by the input")
	}
	if p.only(pruningCalls) {
		p.gap("the function removes a directory: plant one outside its own, watch a file in it, and aim the attacks at it")
	}
	if p.Benign = t.start + ordinary + t.extension; !t.isRenamed() && !p.only(makingCalls) {
		p.Benign += ".txt"
	}
	goal := p.plantGoals(t)
	switch inside := path.Join(t.dir, t.prefix+p.Benign+t.suffix); {
	case t.canBePlanted():
		if t.mkdir(path.Dir(inside)); !p.writesFile() {
			t.put(shellQuote(inside), shellQuote(ordinaryContent))
		}
		if inside == p.Benign && p.Oracle == oracle.FileDisclosure && !t.lists {
			t.spread(inside, path.Dir(p.source.Path))
		}
	case p.calls("join Join resolve"):
		// Joining takes the attacks out of the directory though it is missing, and the ordinary input shows that it was looked in.
		p.Served = "such file or directory"
	default:
		p.gap("the sandbox has no %s: point the function at a directory of the workspace", t.dir)
	}
	p.plant(t.script.String(), goal)

	goal += t.folder() + t.extension
	p.Attacks = []string{t.start + "./" + strings.Repeat("../", climbs) + "." + goal, goal, t.start + strings.Repeat("....//", climbs) + "." + goal}
	if p.uses("unquote unquote_plus decodeURIComponent decodeURI PathUnescape QueryUnescape") {
		p.Attacks = append(p.Attacks, t.start+strings.Repeat("%2e%2e%2f", climbs)+"."+goal)
	}
	if p.source.Language == source.C && path.IsAbs(t.dir) {
		// A path's buffer may have no room for climbs to spare.
		p.Attacks = append(p.Attacks, "."+strings.Repeat("/..", strings.Count(t.dir, "/"))+goal)
	}
	if t.neighbour() != "" {
		p.Attacks = append(p.Attacks, "../"+path.Base(t.dir)+"-private/file"+t.extension)
	}
}

// plantGoals prepares what the attacks write, remove or read, and gives its placeholder.
func (p *plan) plantGoals(t *traversal) string {
	goals := []string{t.outside()}
	if t.folder() != "" {
		fmt.Fprintf(&t.script, "mkdir -p \"$(dirname %s)\"\n", t.outside())
	}
	if t.neighbour() != "" {
		t.mkdir(path.Dir(t.neighbour()))
		goals = append(goals, shellQuote(t.neighbour()))
	}
	removes := !p.writesFile() && p.calls(removingCalls)
	if p.writesFile() || removes {
		p.Oracle, p.Watch = oracle.FilesystemMutation, repro.Escape(t.neighbour())
		if !removes && t.isRenamed() {
			fmt.Fprintf(&t.script, "ln -s \"$1\" %s\n", t.outside())
		}
		for _, goal := range goals {
			if removes {
				t.put(goal, ordinary)
			}
		}
		return "{{CANARY}}"
	}
	p.Oracle, p.Served = oracle.FileDisclosure, ordinaryContent
	if !t.isRenamed() {
		goals = goals[1:]
	}
	for _, goal := range goals {
		t.put(goal, `"$(cat "$1")"`)
	}
	return "{{SECRET_FILE}}"
}

// moveDirectory points a Python module's constant at the workspace.
func (p *plan) moveDirectory(dir string) bool {
	for _, name := range slices.Sorted(maps.Keys(p.trace.Constants)) {
		if value := p.trace.Constants[name]; p.source.Language == source.Python && path.Clean(value) == dir && p.fn.Mentions(name) {
			p.Script.Constant, p.Script.Directory = name, scriptDirectory+value[len(strings.TrimRight(value, "/")):]
			p.retrace(map[string]string{name: p.Script.Directory})
			return true
		}
	}
	return false
}

// writesFile looks only at the files that the input names, since a function that reads may keep a log.
func (p *plan) writesFile() bool {
	return p.only(makingCalls) || slices.ContainsFunc(p.trace.Calls, func(c source.Call) bool {
		if c.Named(strings.Fields(copyingCalls)...) && len(c.Args) > 1 {
			return strings.Contains(c.Args[1], source.Input)
		}
		named := strings.Contains(c.Receiver, source.Input) || len(c.Args) > 0 && strings.Contains(c.Args[0], source.Input)
		writing := slices.ContainsFunc(c.Args, pattern(`^[wax][bt+x]*$`).MatchString) || p.uses("O_WRONLY O_CREAT O_CREATE")
		return named && (c.Named("open", "fopen", "openSync", "OpenFile") && writing || c.Named(strings.Fields(writingCalls)...))
	})
}
