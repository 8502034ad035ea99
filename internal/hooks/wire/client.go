package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"
)

func Call(ctx context.Context, socket string, request Request, wanted string, reply any) error {
	frame, err := Frame(request)
	if err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if _, err := conn.Write(frame); err != nil {
		return err
	}
	body, err := ReadFrame(conn)
	if err != nil {
		return fmt.Errorf("reading the daemon's reply: %w", err)
	}
	var head Error
	switch err := json.Unmarshal(body, &head); {
	case err != nil:
		return fmt.Errorf("reading the daemon's reply: %w", err)
	case head.Type == "error":
		return errors.New(head.Message)
	case head.Header != NewHeader(wanted):
		return fmt.Errorf("the daemon answered %q in version %d, not %q in version %d", head.Type, head.ProtocolVersion, wanted, Version)
	}
	return json.Unmarshal(body, reply)
}
