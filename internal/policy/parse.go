package policy

import (
	"fmt"
	"strings"
	"time"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
)

// MaxFileBytes is the largest policy file that is read.
const MaxFileBytes = 1 << 20

// Parse reads a policy file, in YAML or JSON. What the file leaves out has its default.
func Parse(name string, data []byte) (Policy, error) {
	if len(data) > MaxFileBytes {
		return Policy{}, decode.TooLarge(name, MaxFileBytes)
	}
	root, err := decode.Parse(name, data)
	if err != nil {
		return Policy{}, err
	}
	root.KeysIgnoring([]string{"$schema"}, "failOn", "onPreexisting", "onUnproven", "onInconclusive", "forcedClasses", "criticalRequires",
		"proof", "sandbox", "workspace", "app", "search", "fix", "waivers", "scan", "audit", "comments", "hooks")
	p := Default()
	p.FailOn = decode.Choice(root.Get("failOn"), p.FailOn, finding.Severities()...)
	p.OnPreexisting = decode.Choice(root.Get("onPreexisting"), p.OnPreexisting, Warn, Fail)
	p.OnUnproven = decode.Choice(root.Get("onUnproven"), p.OnUnproven, Warn, Fail)
	p.OnInconclusive = decode.Choice(root.Get("onInconclusive"), p.OnInconclusive, Warn, Fail)
	if classes := root.Get("forcedClasses"); classes.Given() {
		p.ForcedClasses = finding.MergeClasses(classes.Classes())
	}
	p.CriticalRequires = readChoices(root.Get("criticalRequires"), finding.Ladder())
	readProofOptions(root.Get("proof"), &p.Proof)
	readSandboxOptions(root.Get("sandbox"), &p.Sandbox)
	readWorkspaceOptions(root.Get("workspace"), &p.Workspace)
	p.Apps = readEach(root.Get("app"), readApp)
	readSearchOptions(root.Get("search"), &p.Search)
	p.Fix.Tests = readArgv(root.Get("fix").Keys("tests").Get("tests"))
	p.Waivers = readEach(root.Get("waivers"), readWaiver)
	p.Scan.Paths = readEach(root.Get("scan").Keys("paths").Get("paths"), readScanPath)
	p.Audit.Required = root.Get("audit").Keys("required").Get("required").Bool(false)
	p.Comments.Authors = readEach(root.Get("comments").Keys("authors").Get("authors"), readLogin)
	p.Hooks = readHooks(root.Get("hooks"))
	if err := root.Err(); err != nil {
		return Policy{}, err
	}
	return p, nil
}

func readEach[T any](list decode.Value, read func(decode.Value) T) []T {
	var values []T
	for _, item := range list.OneOrMore() {
		values = append(values, read(item))
	}
	return values
}

func readChoices[T ~string](list decode.Value, choices []T) []T {
	return readEach(list, func(v decode.Value) T { return decode.Choice(v.Require("remove the empty item"), "", choices...) })
}

// readWord reads text that may not be missing or blank.
func readWord(v decode.Value, remedy string) string {
	word := v.Word()
	if word == "" {
		v.Fail("this is required, and may not be blank", remedy)
	}
	return word
}

func readArgv(v decode.Value) []string {
	var argv []string
	for _, item := range repro.ArgvItems(v) {
		argv = append(argv, item.Literal())
	}
	v.Check(repro.CheckArgv(argv))
	return argv
}

func readProofOptions(v decode.Value, options *proof.Options) {
	const maxAttempts = 10
	v.Keys("attempts", "required", "independentReplay", "variants", "timeout")
	options.Attempts = v.Get("attempts").Int(options.Attempts, 1, maxAttempts)
	options.Required = v.Get("required").Int(options.Attempts, 1, maxAttempts)
	if options.Required > options.Attempts {
		v.Get("required").Fail(fmt.Sprintf("%d hits cannot come from %d attempts", options.Required, options.Attempts), "lower required, or raise attempts")
	}
	options.Variants = v.Get("variants").Bool(options.Variants)
	options.IndependentReplay = v.Get("independentReplay").Bool(options.IndependentReplay)
	options.Timeout = v.Get("timeout").Duration(options.Timeout, time.Second, 2*time.Minute)
}

func readSandboxOptions(v decode.Value, options *sandbox.Options) {
	v.Keys("backend", "requireContainer", "minAssurance", "images", "buildTimeout", "cpus", "memoryMb", "pids", "diskMb")
	options.Backend = decode.Choice(v.Get("backend"), options.Backend, sandbox.Auto, sandbox.Namespaces, sandbox.Container, sandbox.Landlock)
	options.RequireContainer = v.Get("requireContainer").Bool(options.RequireContainer)
	if options.RequireContainer && options.Backend != sandbox.Auto && options.Backend != sandbox.Container {
		v.Get("requireContainer").Fail("the backend is "+options.Backend+", which is no container", "set backend to container or auto")
	}
	options.MinAssurance = decode.Choice(v.Get("minAssurance"), options.MinAssurance, sandbox.High, sandbox.Lower)
	for language, image := range v.Get("images").Keys(append(repro.Languages(), "default")...).Members() {
		if options.Images == nil {
			options.Images = map[string]string{}
		}
		options.Images[language] = readImage(image)
	}
	options.BuildTimeout = v.Get("buildTimeout").Duration(options.BuildTimeout, time.Second, time.Hour)
	options.CPUs = v.Get("cpus").Float(options.CPUs, 0.1, 256)
	options.MemoryMB = v.Get("memoryMb").Int(options.MemoryMB, 16, 1<<20)
	options.PIDs = v.Get("pids").Int(options.PIDs, 4, 1<<16)
	options.DiskMB = v.Get("diskMb").Int(options.DiskMB, 1, 1<<20)
}

func readImage(v decode.Value) string {
	const remedy = "name an image, such as python:3.13-slim"
	image := readWord(v, remedy)
	if strings.HasPrefix(image, "-") || strings.ContainsFunc(image, func(r rune) bool { return r <= ' ' || r > '~' }) {
		v.Fail(decode.Quote(image)+" is not an image's name", remedy)
	}
	return image
}

func readWaiver(v decode.Value) evidence.Waiver {
	const dateRemedy = "give the last day that it holds, as YYYY-MM-DD"
	v.Keys("id", "reason", "expires", "introduced")
	waiver := evidence.Waiver{
		ID:         readWord(v.Get("id"), "give the finding's id, or the scanned path"),
		Reason:     readWord(v.Get("reason"), "say why the risk is accepted"),
		Expires:    readWord(v.Get("expires"), dateRemedy),
		Introduced: v.Get("introduced").Bool(false),
	}
	if _, err := time.Parse(time.DateOnly, waiver.Expires); err != nil {
		v.Get("expires").Fail(decode.Quote(waiver.Expires)+" is not a date", dateRemedy)
	}
	return waiver
}

func readLogin(v decode.Value) string {
	const remedy = "give a GitHub login, such as octocat or dependabot[bot]"
	login := strings.TrimPrefix(readWord(v, remedy), "@")
	name := strings.TrimSuffix(strings.ToLower(login), "[bot]")
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		v.Fail(decode.Quote(login)+" is not a login", remedy)
	}
	return login
}
