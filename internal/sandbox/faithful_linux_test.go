package sandbox

import "testing"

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
