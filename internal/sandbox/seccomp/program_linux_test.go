package seccomp

import (
	"encoding/binary"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/wire"
	"proofgate/internal/testkit"
)

const (
	allowed = unix.SECCOMP_RET_ALLOW
	asked   = unix.SECCOMP_RET_USER_NOTIF
	failed  = unix.SECCOMP_RET_ERRNO
	denied  = failed | uint32(unix.EPERM)
	missing = failed | uint32(unix.ENOSYS)

	x86, arm = 0xc000003e, 0xc00000b7
	none     = -1
)

// interpreter runs a program, as the kernel would be given it, in a machine that others wrote.
type interpreter struct {
	*testing.T
	vm *bpf.VM
}

func interpret(t *testing.T, program []byte) interpreter {
	var code []bpf.Instruction
	for ; len(program) > 0; program = program[8:] {
		raw := bpf.RawInstruction{Op: binary.LittleEndian.Uint16(program), Jt: program[2], Jf: program[3], K: binary.LittleEndian.Uint32(program[4:])}
		code = append(code, raw.Disassemble())
	}
	vm, err := bpf.NewVM(code)
	if err != nil || len(code) > unix.BPF_MAXINSNS {
		t.Fatalf("%d instructions: %v", len(code), err)
	}
	return interpreter{t, vm}
}

// run lays out struct seccomp_data with each word big-endian, which is how this machine loads them.
func (i interpreter) run(arch, number uint32, arguments ...uint64) uint32 {
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data, number)
	binary.BigEndian.PutUint32(data[4:], arch)
	for n, argument := range arguments {
		binary.BigEndian.PutUint32(data[16+8*n:], uint32(argument))
		binary.BigEndian.PutUint32(data[20+8*n:], uint32(argument>>32))
	}
	action, err := i.vm.Run(data)
	if err != nil {
		i.Fatal(err)
	}
	return uint32(action)
}

func ownAndOther() (own, other uint32) {
	if runtime.GOARCH == "arm64" {
		return arm, x86
	}
	return x86, arm
}

func programs() map[string]Rules {
	moves, _ := Base(1 << 20).WithMoves()
	oldJail, _ := Jail(2)
	jail, _ := Jail(6)
	return map[string]Rules{"base": Base(1 << 20), "moves": moves, "old jail": oldJail, "jail": jail}
}

// The numbers are written out from the kernel's tables, and not taken from the constants that the rules use.
func TestProgramsAnswerAsIntended(t *testing.T) {
	type arguments = []uint64
	const workingDir = 0xffffff9c
	own, _ := ownAndOther()
	for _, c := range []struct {
		program, call string
		onX86, onARM  int
		arguments     arguments
		want          uint32
	}{
		{"base", "read", 0, 63, nil, allowed},
		{"base", "ptrace", 101, 117, nil, allowed},
		{"base", "mount", 165, 40, nil, denied},
		{"base", "pivot_root", 155, 41, nil, denied},
		{"base", "setns", 308, 268, nil, denied},
		{"base", "open_by_handle_at", 304, 265, nil, denied},
		{"base", "keyctl", 250, 219, nil, denied},
		{"base", "bpf", 321, 280, nil, denied},
		{"base", "io_uring_setup", 425, 425, nil, missing},
		{"base", "clone3", 435, 435, nil, missing},
		{"base", "clone of a thread", 56, 220, arguments{0x3d0f00}, allowed},
		{"base", "clone into a user namespace", 56, 220, arguments{0x10000011}, denied},
		{"base", "unshare the network", 272, 97, arguments{0x40000000}, denied},
		{"base", "TIOCSTI under a high bit", 16, 29, arguments{0, 1<<32 | 0x5412}, denied},
		{"base", "another ioctl", 16, 29, arguments{0, 0x5413}, allowed},
		{"base", "an IPv6 socket", 41, 198, arguments{10}, allowed},
		{"base", "a vsock socket", 41, 198, arguments{40}, failed | uint32(unix.EAFNOSUPPORT)},
		{"base", "read the init's limit", 302, 261, arguments{1, 7, 0}, allowed},
		{"base", "set it, from an address with no low bits", 302, 261, arguments{1, 7, 1 << 32}, denied},
		{"base", "set the core limit", 302, 261, arguments{0, 4, 8}, failed},
		{"base", "fallocate within the cap", 285, 47, arguments{3, 0, 0, 1 << 20}, allowed},
		{"base", "fallocate 4 GiB", 285, 47, arguments{3, 0, 0, 1 << 32}, failed | uint32(unix.EOPNOTSUPP)},
		{"base", "renameat", 264, 38, nil, allowed},
		{"moves", "mount", 165, 40, nil, denied},
		{"moves", "rename", 82, none, nil, asked},
		{"moves", "renameat", 264, 38, nil, asked},
		{"moves", "linkat", 265, 37, nil, asked},
		{"moves", "renameat2", 316, 276, nil, asked},
		{"moves", "the init's renameat2", 316, 276, arguments{0, 0, 0, 0, 0, wire.OwnMove}, allowed},
		{"jail", "an IPv4 socket", 41, 198, arguments{2}, asked},
		{"jail", "a Unix socket", 41, 198, arguments{1}, failed | uint32(unix.EAFNOSUPPORT)},
		{"jail", "connect", 42, 203, nil, failed | uint32(unix.EACCES)},
		{"jail", "a pair of datagram sockets", 53, 199, arguments{1, 2}, failed | uint32(unix.EACCES)},
		{"jail", "shmat", 30, 196, nil, missing},
		{"jail", "chmod", 90, none, nil, asked},
		{"jail", "fchmodat", 268, 53, nil, asked},
		{"jail", "a call newer than the rules", 500, 500, nil, missing},
		{"jail", "a second listener", 317, 277, arguments{1, 8}, denied},
		{"jail", "renice a whole user", 141, 140, arguments{2}, denied},
		{"jail", "kill", 62, 129, arguments{77}, allowed},
		{"old jail", "kill", 62, 129, arguments{77}, asked},
		{"old jail", "truncate by opening to read", 257, 56, arguments{workingDir, 0, 0x200}, failed | uint32(unix.EACCES)},
		{"old jail", "truncate by opening to write", 257, 56, arguments{workingDir, 0, 0x201}, asked},
	} {
		number := map[uint32]int{x86: c.onX86, arm: c.onARM}[own]
		if number == none {
			continue
		}
		if got := interpret(t, programs()[c.program].Assemble()).run(own, uint32(number), c.arguments...); got != c.want {
			t.Errorf("%s, %s: got %#x, want %#x", c.program, c.call, got, c.want)
		}
	}
}

func TestEveryNumberFindsItsRuleAndNoOtherArchitectureGetsIn(t *testing.T) {
	own, other := ownAndOther()
	const i386, arm32, x32 = 0x40000003, 0x40000028, 0x40000000
	for name, rules := range programs() {
		whole := interpret(t, rules.Assemble())
		for number := range uint32(600) {
			want := uint32(allowed)
			if code, ruled := rules[number]; ruled {
				want = interpret(t, code.encode()).run(own, number, 1, 2, 3, 4)
			}
			if got := whole.run(own, number, 1, 2, 3, 4); got != want {
				t.Errorf("%s, call %d: got %#x, want %#x", name, number, got, want)
			}
			for _, got := range []uint32{whole.run(other, number), whole.run(i386, number), whole.run(arm32, number), whole.run(own, x32|number)} {
				if got != missing {
					t.Errorf("%s, call %d of another architecture: got %#x", name, number, got)
				}
			}
		}
	}
}

// The rules are compiled for one architecture, so the other's tests run in an emulator.
func TestTheOtherArchitecture(t *testing.T) {
	arch, emulator := "arm64", "qemu-aarch64"
	if runtime.GOARCH == arch {
		arch, emulator = "amd64", "qemu-x86_64"
	}
	testkit.Need(t, "go", emulator)
	command := exec.Command("go", "test", "-vet=off", "-exec", emulator, "-skip", t.Name(), ".")
	command.Env = append(command.Environ(), "GOARCH="+arch, "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
