package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"proofgate/internal/sandbox/wire"
)

// hostFacts are the settings that commonly keep the namespaces backend from working.
type hostFacts struct {
	appArmorRestricts, cloneDisabled, noneAllowed bool
	inContainer                                   bool
	kernel                                        string
}

func readHostFacts() hostFacts {
	sysctl := func(name string) string {
		text, _ := os.ReadFile("/proc/sys/" + name) // A kernel without the setting does not apply it.
		return strings.TrimSpace(string(text))
	}
	exists := func(name string) bool {
		_, err := os.Stat(name)
		return err == nil
	}
	return hostFacts{
		appArmorRestricts: sysctl("kernel/apparmor_restrict_unprivileged_userns") == "1",
		cloneDisabled:     sysctl("kernel/unprivileged_userns_clone") == "0",
		noneAllowed:       sysctl("user/max_user_namespaces") == "0",
		inContainer:       exists("/.dockerenv") || exists("/run/.containerenv") || os.Getenv("KUBERNETES_SERVICE_HOST") != "",
		kernel:            sysctl("kernel/osrelease"),
	}
}

func descriptorRemedy(cause error) string {
	if errors.Is(cause, syscall.EMFILE) || errors.Is(cause, syscall.ENFILE) {
		return "allow more open files: `ulimit -n 1024`"
	}
	return ""
}

func namespacesRemedy(cause error, host hostFacts) string {
	var major, minor int
	_, _ = fmt.Sscanf(host.kernel, "%d.%d", &major, &minor) // An unknown version is not blamed.
	failure, _ := errors.AsType[*wire.Failure](cause)
	refused := errors.Is(cause, syscall.EPERM) || errors.Is(cause, syscall.EACCES)
	switch {
	case descriptorRemedy(cause) != "":
		return descriptorRemedy(cause)
	case major > 0 && (major < 5 || major == 5 && minor < 12):
		return "this backend needs Linux 5.12 or later, and this is " + host.kernel + ": upgrade, or use the container backend"
	case host.noneAllowed:
		return "user namespaces are turned off: `sudo sysctl -w user.max_user_namespaces=15000`"
	case !refused:
		return "check that TMPDIR is writable and has free space, or choose another backend with --backend"
	case host.inContainer && failure != nil && failure.Op == wire.OpProc:
		return "the container hides parts of /proc: start it with `--security-opt systempaths=unconfined` " +
			"(Podman: `--security-opt unmask=ALL --security-opt seccomp=unconfined`)"
	case host.inContainer:
		return "the container's seccomp or AppArmor profile forbids namespaces: start it with " +
			"`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`"
	case host.appArmorRestricts:
		return "AppArmor restricts user namespaces, as on Ubuntu 24.04: `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, " +
			"or load a profile that allows `userns` for this binary alone (docs/sandbox.md has it)"
	case host.cloneDisabled:
		return "user namespaces are for root only: `sudo sysctl -w kernel.unprivileged_userns_clone=1`"
	}
	return "a seccomp filter, a security module or a chroot forbids user namespaces: lift it, or choose another backend with --backend"
}

var errTempName = errors.New("the temporary directory's name would split an attack's paths, and /tmp cannot stand in")

var errTempNoExec = errors.New("the temporary directory is mounted noexec, so nothing that a reproducer builds could run")

func landlockRemedy(cause error, asRoot bool) string {
	failure, _ := errors.AsType[*wire.Failure](cause)
	switch {
	case errors.Is(cause, errTempName):
		return "set TMPDIR to a path with no space or special character"
	case errors.Is(cause, errTempNoExec):
		return "set TMPDIR to a directory that allows programs"
	case failure != nil && failure.Op == wire.OpListen:
		return "the runtime around this process forbids seccomp listeners, or holds one already, as WSL and Sysbox do: choose another backend with --backend"
	case errors.Is(cause, errProbeFailed):
		return "a process must be able to read its children's memory: `sudo sysctl -w kernel.yama.ptrace_scope=1`"
	case asRoot && (errors.Is(cause, syscall.EPERM) || errors.Is(cause, syscall.EINVAL)):
		return "a workload never runs as root, and this root cannot become user 65534: " +
			"run as another user, or keep the capabilities SETUID, SETGID, CHOWN, FOWNER and DAC_OVERRIDE"
	}
	return cmp.Or(descriptorRemedy(cause), "check that TMPDIR is writable and has free space, and that every user may execute the proofgate binary")
}
