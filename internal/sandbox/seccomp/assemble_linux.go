package seccomp

import (
	"encoding/binary"
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// Code is instructions whose jumps stay within them. A rule's code returns on every path.
type Code []unix.SockFilter

// Rules says what to do with each system call. Those that it leaves out are allowed.
type Rules map[uint32]Code

// Offsets in struct seccomp_data.
const (
	offsetNumber    = 0
	offsetArch      = 4
	offsetArguments = 16
)

// Allow lets the call through.
func Allow() Code { return give(unix.SECCOMP_RET_ALLOW) }

// Refuse fails the call with errno.
func Refuse(errno unix.Errno) Code { return give(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

func give(action uint32) Code { return Code{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func load(offset uint32) Code {
	return Code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// Word is 32 bits of a call's argument.
type Word uint32

// Low is the part of an argument that the kernel reads as an int.
func Low(argument int) Word { return Word(offsetArguments + 8*argument) }

// High is the rest of it. Both supported architectures are little-endian.
func High(argument int) Word { return Low(argument) + 4 }

// IfOneOf chooses by whether the word equals one of the values.
func (w Word) IfOneOf(values []uint32, then, otherwise Code) Code {
	code := load(uint32(w))
	for i, value := range values {
		code = append(code, jump(unix.BPF_JEQ, value, len(values)-1-i+len(otherwise)))
	}
	return slices.Concat(code, otherwise, then)
}

// IfAnyBit chooses by whether the word has one of the bits.
func (w Word) IfAnyBit(bits uint32, then, otherwise Code) Code {
	return slices.Concat(load(uint32(w)), branch(unix.BPF_JSET, bits, then, otherwise))
}

// IfAbove chooses by whether the word is greater than value.
func (w Word) IfAbove(value uint32, then, otherwise Code) Code {
	return slices.Concat(load(uint32(w)), branch(unix.BPF_JGT, value, then, otherwise))
}

// maxJump is the farthest that a conditional jump reaches.
const maxJump = 255

func branch(test uint16, value uint32, then, otherwise Code) Code {
	if len(otherwise) > maxJump {
		far := Code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: 1}, {Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(len(otherwise))}}
		return slices.Concat(far, otherwise, then)
	}
	return slices.Concat(Code{jump(test, value, len(otherwise))}, otherwise, then)
}

func jump(test uint16, value uint32, distance int) unix.SockFilter {
	if distance > maxJump {
		panic("seccomp: the rules are too long for a conditional jump")
	}
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(distance)}
}

// span is the code for the calls from first up to the next span's first.
type span struct {
	first uint32
	code  Code
}

// Assemble returns the program as the kernel takes it, or nil on an architecture without a table.
// Calls of another architecture, x32's among them, fail with ENOSYS.
func (r Rules) Assemble() []byte {
	if architecture == 0 {
		return nil
	}
	const firstX32 = 0x40000000
	spans := []span{{0, Allow()}}
	extend := func(first uint32, code Code) {
		if spans[len(spans)-1].first == first {
			spans = spans[:len(spans)-1]
		}
		if len(spans) == 0 || !slices.Equal(spans[len(spans)-1].code, code) {
			spans = append(spans, span{first, code})
		}
	}
	for _, number := range slices.Sorted(maps.Keys(r)) {
		extend(number, r[number])
		extend(number+1, Allow())
	}
	extend(firstX32, Refuse(unix.ENOSYS))
	return Word(offsetArch).IfOneOf([]uint32{architecture}, slices.Concat(load(offsetNumber), search(spans)), Refuse(unix.ENOSYS)).encode()
}

func (c Code) encode() (encoded []byte) {
	for _, instruction := range c {
		encoded = binary.NativeEndian.AppendUint16(encoded, instruction.Code)
		encoded = binary.NativeEndian.AppendUint32(append(encoded, instruction.Jt, instruction.Jf), instruction.K)
	}
	return encoded
}

func search(spans []span) Code {
	if len(spans) == 1 {
		return spans[0].code
	}
	middle := len(spans) / 2
	return branch(unix.BPF_JGE, spans[middle].first, search(spans[middle:]), search(spans[:middle]))
}
