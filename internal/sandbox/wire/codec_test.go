package wire

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
)

func samples() []Message {
	return []Message{
		new(Number(-7)),
		&Chunks{[]byte("a"), []byte("bc")},
		&Failure{Op: "open", Path: "é", Errno: 2},
		&Start{Argv: []string{"a", ""}, Env: []string{"A=\x00"}, Timeout: 5},
		&Exit{Status: 9, Stopped: StopCap, Hit: CapDisk, CPU: 1, Wall: 2, Survivors: true, Refused: "r"},
		&Launch{Start{[]string{"a"}, []string{"e"}, 1, "d"}, "p", []byte{2}},
		&Spawn{"p", "/stage", true},
		&Read{Path: "p", Head: true, Own: true, Offset: 2, Limit: 3},
		&Numbers{1, 2}, &Texts{"a"}, &Address{[]byte{127, 0, 0, 1}, 80}, &Send{1, []byte{2}},
		&Entry{Path: "p", Mode: 0o100644, Size: 1 << 40, ModTime: -1, Link: "l", Hides: true, Offset: 2, Data: []byte{0}},
		&Confinement{
			Plan: Plan{{Action: Bind, Source: "s", Target: "t", Lower: []string{"l"}}}, Cgroups: []string{"c"}, Changes: "u", Overlay: true,
			Disks: []string{"d"}, Root: "r", Dir: "w", Aliases: []string{"a"}, ReadOnly: []string{"o"}, Writable: []string{"x"},
			Moves: []byte{2}, MoveCalls: []Call{{Op: OpMove}},
			Hostname: "h", Loopback: true, Seccomp: []byte{1}, Watch: Watch{1, 2, 3, 4, true}, User: 5, Given: []string{"g"},
			Jail: Jail{6, []string{"r"}, []string{"d"}, []string{"w"}, "p", []Redirect{{"f", "t", true}}, []byte{7}, []Call{{8, OpChmod, 1, 2, 3, 4, true, 5, "w"}}},
		},
	}
}

func blank(like Message) Message {
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(Message)
}

func TestMessagesSurviveAndTruncationIsNoticed(t *testing.T) {
	for _, sent := range samples() {
		frame, err := (&Reader{From: bytes.NewReader(Append(nil, KindDone, 70000, sent))}).Next()
		got := blank(sent)
		if err := errors.Join(err, frame.Decode(got)); err != nil || frame.Kind != KindDone || frame.ID != 70000 || !reflect.DeepEqual(got, sent) {
			t.Errorf("sent %+v, got %+v in %+v: %v", sent, got, frame, err)
		}
		for size := range frame.payload {
			if (Frame{payload: frame.payload[:size]}).Decode(blank(sent)) == nil {
				t.Errorf("%T decodes from its first %d bytes", sent, size)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, sample := range samples() {
		f.Add(Append(nil, KindDone, 1, sample)[headerSize:])
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, sample := range samples() {
			message := blank(sample)
			if (Frame{payload: payload}).Decode(message) == nil && len(Append(nil, KindDone, 1, message)) != headerSize+len(payload) {
				t.Errorf("%+v came from a payload of another size: %x", message, payload)
			}
		}
	})
}
