package sandbox

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"proofgate/internal/sandbox/seccomp"
	"proofgate/internal/sandbox/wire"
)

func TestRemedies(t *testing.T) {
	for _, test := range []struct {
		cause error
		host  hostFacts
		want  string
	}{
		{syscall.EACCES, hostFacts{appArmorRestricts: true, kernel: "6.17.0-azure"}, "apparmor_restrict_unprivileged_userns=0"},
		{syscall.EPERM, hostFacts{inContainer: true, appArmorRestricts: true}, "seccomp=unconfined"},
		{&wire.Failure{Op: wire.OpProc, Errno: syscall.EPERM}, hostFacts{inContainer: true}, "hides parts of /proc"},
		{syscall.EPERM, hostFacts{cloneDisabled: true}, "unprivileged_userns_clone=1"},
		{syscall.ENOSPC, hostFacts{noneAllowed: true}, "max_user_namespaces"},
		{syscall.ENOSPC, hostFacts{appArmorRestricts: true}, "free space"},
		{syscall.ENOSYS, hostFacts{kernel: "4.18.0-553.el8"}, "Linux 5.12"},
		{syscall.EMFILE, hostFacts{}, "ulimit"},
	} {
		if got := namespacesRemedy(test.cause, test.host); !strings.Contains(got, test.want) {
			t.Errorf("%v on %+v: got %q, want %q in it", test.cause, test.host, got, test.want)
		}
	}
}

// A box forbids user namespaces, so it stands in for a host that does.
func TestSelectWithoutUserNamespaces(t *testing.T) {
	if os.Getenv("IN_A_BOX") != "" {
		_, err := Select(t.Context(), Options{Backend: Namespaces}, t.TempDir())
		t.Log(err)
		backend, err := Select(t.Context(), DefaultOptions(), t.TempDir())
		must(t, err)
		t.Log("auto chose", backend.Info().Name, backend.Close())
		return
	}
	self, err := os.Executable()
	must(t, err)
	r := newRig(t, variants(t.Name())[0], t.TempDir())
	// The landlock backend needs the one seccomp listener that there can be, so this box does without moving files.
	limits := Limits{DiskMB: 61}
	_, err = filters.Get(limits.DiskMB, func() (wire.Confinement, error) {
		return wire.Confinement{Seccomp: seccomp.Base(61 << 20).Assemble()}, nil
	})
	must(t, err)
	_, output := r.run(r.open(Spec{Visible: []string{self}, Limits: limits}), []string{"env", "IN_A_BOX=1", self, "-test.v", "-test.run=^TestSelectWithoutUserNamespaces$"})
	for _, want := range []string{"no sandbox works here", "namespaces: creating a user namespace", "operation not permitted", "remedy: ", "auto chose landlock <nil>"} {
		if !strings.Contains(output, want) {
			t.Errorf("%q is not in\n%s", want, output)
		}
	}
}
