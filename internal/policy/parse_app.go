package policy

import (
	"math"
	"net"
	"strings"
	"time"

	"proofgate/internal/app"
	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/repro"
	"proofgate/internal/search"
)

func readApp(v decode.Value) app.Options {
	v.Keys("run", "dir", "paths", "host", "port", "env", "services", "setup", "before", "values", "login", "headers")
	requests := repro.FixedRequests()
	options := app.Options{
		Run:      readArgv(v.Get("run")),
		Paths:    readEach(v.Get("paths"), readScanPath),
		Host:     readLoopback(v.Get("host")),
		Port:     v.Get("port").Int(0, 1, math.MaxUint16),
		Env:      readEnv(v.Get("env")),
		Services: readEach(v.Get("services"), readService),
		Setup:    readCommands(v.Get("setup")),
		Before:   requests.List(v.Get("before")),
		Login:    requests.List(v.Get("login")),
		Headers:  requests.Headers(v.Get("headers")),
	}
	if dir := v.Get("dir"); dir.Given() && readScanPath(dir) != "." {
		options.Dir = readScanPath(dir)
	}
	for name, value := range v.Get("values").Members() {
		if options.Values == nil {
			options.Values = map[string]string{}
		}
		options.Values[name] = value.Text()
	}
	return options
}

func readEnv(v decode.Value) map[string]string {
	var env map[string]string
	for name, value := range v.Members() {
		if env == nil {
			env = map[string]string{}
		}
		env[name] = value.Literal()
		value.Check(repro.CheckEnv(name, env[name]))
	}
	return env
}

func readService(v decode.Value) repro.Service {
	v.Keys("run", "env", "port")
	service := repro.Service{Run: readArgv(v.Get("run")), Env: readEnv(v.Get("env"))}
	if service.Run == nil {
		v.Get("run").Fail("a command is required", "give the one that starts the server")
	}
	service.Port = v.Get("port").Require("give the port that the server listens on").Int(0, 1, math.MaxUint16)
	return service
}

// readCommands reads one command, or a list of them. An empty list is not nil: it says that nothing is to be worked out.
func readCommands(v decode.Value) [][]string {
	items := repro.ArgvItems(v)
	switch {
	case !v.Given():
		return nil
	case len(items) > 0 && !items[0].IsList():
		items = []decode.Value{v}
	}
	commands := [][]string{}
	for _, item := range items {
		if commands = append(commands, readArgv(item)); commands[len(commands)-1] == nil {
			item.Fail("the command is empty", "remove it")
		}
	}
	return commands
}

func readLoopback(v decode.Value) string {
	host := strings.Trim(strings.ToLower(v.Word()), "[]")
	switch ip := net.ParseIP(host); {
	case host == "localhost", ip.IsUnspecified():
		return ""
	case host != "" && !ip.IsLoopback():
		v.Fail(decode.Quote(v.Word())+" is not a loopback address", "use one such as 127.0.0.1: the application runs in the sandbox, which has no network")
	}
	return host
}

func readSearchOptions(v decode.Value, options *search.Options) {
	if v.IsScalar() {
		v.Fail("expected a map, found "+decode.Quote(v.Text()), "write search: {enabled: true}")
	}
	v.Keys("enabled", "blockOn", "budget")
	options.Enabled = v.Get("enabled").Bool(options.Enabled)
	if entries := v.Get("blockOn"); entries.Given() {
		options.BlockOn = readChoices(entries, []evidence.Entry{evidence.EntryHTTP, evidence.EntryFunction})
	}
	options.Budget = v.Get("budget").Duration(options.Budget, time.Second, 6*time.Hour)
}
