package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// MaxFrame is the longest body that is read or written.
const MaxFrame = 16 << 20

// ReadFrame reads a 4-byte big-endian length, then that much body.
func ReadFrame(r io.Reader) ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(header[:]))
	if length > MaxFrame {
		return nil, fmt.Errorf("a frame of %d bytes is over the limit of %d", length, MaxFrame)
	}
	// Memory follows what arrives, not what the header claims.
	body := bytes.NewBuffer(make([]byte, 0, min(length, 64<<10)+bytes.MinRead))
	if _, err := io.CopyN(body, r, length); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return body.Bytes(), nil
}

// Frame encodes a message, with its length before it.
func Frame(message any) ([]byte, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	if len(body) > MaxFrame {
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d", len(body), MaxFrame)
	}
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(body)), uint32(len(body))), body...), nil
}
