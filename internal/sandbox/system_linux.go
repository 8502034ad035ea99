package sandbox

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// Places in a box that has a root of its own.
const (
	boxDir      = "/var/proofgate"
	boxHome     = boxDir + "/home"
	boxWork     = boxDir + "/work"
	boxScratch  = boxDir + "/scratch"
	boxHostname = "sandbox"
)

// systemPaths lists what of the host every box may read: programs, libraries, and the
// configuration that runtimes cannot do without. Nothing in it is meant to hold a credential.
func systemPaths() []string {
	paths := []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}
	patterns := []string{
		"alternatives", "ld.so.cache", "ld.so.conf", "ld-musl-*.path", "localtime", "timezone", "os-release", "debian_version",
		"locale.alias", "protocols", "services", "mime.types", "fonts",
		"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted", "crypto-policies",
		"pki/ca-trust", "pki/java", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf",
		"java", "java-*", "java[0-9]*", "maven/m2.conf", "maven/logging", "dotnet", "mono", "perl", "php", "python3*", "R",
	}
	entries, _ := os.ReadDir("/etc") // A host without it has nothing to give.
	for _, pattern := range patterns {
		first, rest, _ := strings.Cut(pattern, "/")
		for _, entry := range entries {
			if matches, _ := filepath.Match(first, entry.Name()); matches {
				paths = append(paths, filepath.Join("/etc", entry.Name(), rest))
			}
		}
	}
	return paths
}

// ownEtc is the files of /etc that a box has in place of the host's, by name.
func ownEtc(uid, gid int, home string) map[string]string {
	return map[string]string{
		"passwd":        fmt.Sprintf("root:x:0:0::/root:/bin/sh\nsandbox:x:%d:%d::%s:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", uid, gid, home),
		"group":         fmt.Sprintf("root:x:0:\nsandbox:x:%d:\nnogroup:x:65534:\n", gid),
		"hosts":         "127.0.0.1 localhost " + boxHostname + "\n::1 localhost ip6-localhost\n",
		"hostname":      boxHostname + "\n",
		"host.conf":     "multi on\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\nservices: files\nprotocols: files\n",
	}
}

// systemPlaces is the part of a box's root that is the same for every box.
func systemPlaces() (places []place) {
	for name, text := range ownEtc(boxID, boxID, boxHome) {
		places = append(places, place{wire.Step{Action: wire.MakeFile, Target: "/etc/" + name, Source: text}})
	}
	for _, path := range systemPaths() {
		route := filetree.Trace(path)
		if !route.Exists {
			continue
		}
		places = append(places, linksOf(route)...)
		step := wire.Step{Action: wire.BindReadOnly, Source: route.End, Target: route.End}
		// Every box clones every mount, so small files are copied.
		if filetree.Contains("/etc", route.End) {
			if text, err := os.ReadFile(route.End); err == nil {
				step.Action, step.Source = wire.MakeFile, string(text)
			}
		}
		places = append(places, place{step})
	}
	return arrange(places)
}

func devicePlan(dev string) wire.Plan {
	plan := wire.Plan{{Action: wire.MakeDir, Target: dev + "/shm"}, {Action: wire.MakeDir, Target: dev + "/pts"}}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		if _, err := os.Stat("/dev/" + name); err == nil {
			plan = append(plan, wire.Step{Action: wire.BindDevice, Source: "/dev/" + name, Target: dev + "/" + name})
		}
	}
	for name, text := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2", "ptmx": "pts/ptmx",
	} {
		plan = append(plan, wire.Step{Action: wire.MakeLink, Source: text, Target: dev + "/" + name})
	}
	return plan
}

// rootOnlyProcFiles are files that a workload could read only because, on the host, it is root.
func rootOnlyProcFiles() (names []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	entries, _ := os.ReadDir("/proc") // Without it, the probe fails.
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		// Anyone may open the list of keys, and root's are in it.
		if info, err := entry.Info(); err == nil && (info.Mode()&0o404 == 0o400 || entry.Name() == "keys") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// homeLinks gives a box's home the throw-away directories that the user's home has, such as .m2/repository.
func homeLinks(boxHome string, throwaway []string, relocate func(string) string) (plan wire.Plan) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	for _, dir := range throwaway {
		nested := slices.ContainsFunc(throwaway, func(other string) bool { return other != dir && filetree.Contains(other, dir) })
		for _, home := range []string{path.Clean(home), filetree.Trace(home).End} {
			if rest, inside := strings.CutPrefix(dir, home+"/"); inside && !nested {
				plan = append(plan, wire.Step{Action: wire.MakeLink, Source: relocate(dir), Target: path.Join(boxHome, rest)})
			}
		}
	}
	return plan
}

func inPlace(dir string) string { return dir }
