package sandbox

import (
	"bytes"
	"errors"
	"os"
	"syscall"
	"testing"

	"proofgate/internal/testkit"
)

// What works on an ordinary host must work in a box, or an attack would miss for the box's sake.

func TestBackendMovesFilesAsOnOneDisk(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.need("python3")
		repo := r.dir(map[string]string{"upload": "1", "dir/sub/file": "2", "full/file": "3", "linked": "4"})
		r.expect(r.open(Spec{Workspace: checkout(repo), Scratch: "s"}), python(`
import errno
tmp, scratch = os.environ['TMPDIR'], sys.argv[1]
os.rename('upload', tmp + '/staged'); os.replace(tmp + '/staged', scratch + '/canary')
os.rename('dir/', 'renamed'); os.rename('sub', scratch + '/tree', src_dir_fd=os.open('renamed', os.O_RDONLY))
os.link('linked', scratch + '/link')
print(*(open(scratch + name).read() for name in ('/canary', '/tree/file', '/link')))
for call, *names in (os.rename, 'missing', tmp + '/x'), (os.rename, 'full', scratch + '/tree'), (os.link, 'linked', scratch + '/canary'):
    try: call(*names)
    except OSError as error: print(errno.errorcode[error.errno])
print(*sorted(os.listdir() + os.listdir('renamed') + os.listdir(scratch)))`, r.backend.ScratchDir("s")),
			"1 2 4\nENOENT\nENOTEMPTY\nEEXIST\ncanary full link linked renamed tree")
	})
}

func TestBackendHearsEveryLoopbackAddress(t *testing.T) {
	eachBackend(t, func(r rig) {
		if !r.backend.Info().Loopback {
			return
		}
		r.need("python3")
		box := r.open(Spec{})
		must(r, box.Listen(9000))
		r.expect(box, python(`
import socket
hosts = [socket.getaddrinfo('localhost', 0, family, flags=socket.AI_ADDRCONFIG)[0][4][0] for family in (socket.AF_INET, socket.AF_INET6)]
for host in hosts + ['127.1.2.3', '::ffff:127.0.0.1']: socket.create_connection((host, 9000)).sendall(b'x')
print(*hosts)`), "127.0.0.1 ::1")
		if requests, err := box.Requests(); len(requests) != 4 {
			r.Errorf("got %q, %v", requests, err)
		}
	})
}

func TestBackendLetsAShortTraversalOutOfADeepCheckout(t *testing.T) {
	eachBackend(t, func(r rig) {
		if !r.backend.Info().OwnPath {
			return
		}
		for _, repo := range []string{"/srv/a/b/c/d/repo", "/tmp/a/b/c/d/repo"} {
			box := r.open(Spec{Workspace: &Tree{Path: repo}, Scratch: "s"})
			r.expect(box, sh(`touch "..$1/one" "../../..$1/three"; touch ".$1/inside" 2>/dev/null; ls "$1"`, r.backend.ScratchDir("s")), "one\nthree")
		}
	})
}

func TestBackendWritesDespiteAnAccessList(t *testing.T) {
	eachBackend(t, func(r rig) {
		// As setfacl -m u:4242:rwx writes it.
		const list = "\x02\x00\x00\x00" + "\x01\x00\x07\x00\xff\xff\xff\xff" + "\x02\x00\x07\x00\x92\x10\x00\x00" +
			"\x04\x00\x05\x00\xff\xff\xff\xff" + "\x10\x00\x07\x00\xff\xff\xff\xff" + "\x20\x00\x05\x00\xff\xff\xff\xff"
		for name, attribute := range map[string]string{"app/data": defaultACL, "app/data/rows": accessACL} {
			repo := r.dir(map[string]string{"app/data/rows": "1"})
			if err := syscall.Setxattr(repo+"/"+name, attribute, []byte(list), 0); err != nil {
				testkit.Skip(r, "TMPDIR takes no access list: "+err.Error())
			}
			r.expect(r.open(Spec{Workspace: checkout(repo)}), sh(`echo 2 >>app/data/rows; cat app/data/rows`), "12")
		}
	})
}

func TestBackendKeepsTheCanarysPathPlain(t *testing.T) {
	eachBackend(t, func(r rig) {
		dir := r.TempDir() + "/build temp"
		must(r, os.Mkdir(dir, 0o700))
		r = newRig(r.T, r.variant, dir)
		r.expect(r.open(Spec{Scratch: "s"}), sh(`touch $1/canary; ls "$1"`, r.backend.ScratchDir("s")), "canary")
	})
}

func TestBackendShowsNoSettingsThatCannotBeRead(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.expect(r.open(Spec{}), sh(`for f in /etc/fstab /etc/profile /etc/gitconfig; do [ ! -e $f ] || cat $f; done; [ ! -d /etc/default ] || ls /etc/default`), "")
	})
}

func TestBackendNamesWhatOnlyItRefuses(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.need("python3")
		box := r.open(Spec{})
		for script, wish := range map[string]string{
			"import socket; socket.socket()": "a network socket", "os.openpty()": "access to /dev/ptmx", "import pwd; pwd.getpwuid(0)": "",
		} {
			if r.backend.Info().Name != Landlock {
				wish = ""
			}
			if exit, output := r.run(box, python(script)); exit.Refused != wish || (exit.Code == 0) != (wish == "") {
				r.Errorf("%s: got %+v\n%s", script, exit, output)
			}
		}
	})
}

func TestBackendNamesTheCapThatEndsItsInit(t *testing.T) {
	eachBackend(t, func(r rig) {
		if r.backend.Info().Assurance != High {
			return
		}
		box := r.open(Spec{Limits: Limits{MemoryMB: 32, DiskMB: 128}})
		exit, _ := r.run(box, sh(`dd if=/dev/zero of=/tmp/big bs=256k count=400`))
		err := box.WriteFiles([]File{{Path: "more", Data: bytes.Repeat([]byte{1}, 32<<20)}})
		if over, is := errors.AsType[*OverCap](err); exit.Hit != CapMemory || !is || over.Cap != CapMemory {
			r.Errorf("got %+v, and then %v", exit, err)
		}
	})
}
