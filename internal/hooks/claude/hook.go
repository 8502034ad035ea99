package claude

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"proofgate/internal/hooks/engine"
)

// Hook judges the event on stdin, and answers by the time that ctx ends.
func Hook(ctx context.Context, judge *engine.Engine, stdin io.Reader, failOpen bool) Response {
	data, err := readUntil(ctx, stdin)
	if err != nil {
		return Failure("", fmt.Errorf("reading stdin: %w", err), failOpen)
	}
	event, err := ReadEvent(Agent, "", data, "")
	if err != nil {
		return Failure(event.Name, err, failOpen)
	}
	if event.Dir == "" {
		event.Dir, _ = os.Getwd()
		event.WorkDir = event.Dir
	}
	if started := os.Getenv("CLAUDE_PROJECT_DIR"); filepath.IsAbs(started) {
		event.Dir = started
	}
	verdict, err := judge.Evaluate(ctx, event)
	if err != nil {
		return Failure(event.Name, err, failOpen)
	}
	return Answer(event.Name, verdict)
}

func readUntil(ctx context.Context, stdin io.Reader) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(stdin, MaxInput+1))
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
