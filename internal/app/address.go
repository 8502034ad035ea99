package app

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
)

// endedQuietly is the failure of a command that exited 0 and never listened.
type endedQuietly struct{ error }

func (e *endedQuietly) Unwrap() error { return e.error }

// awaitAddress waits until the server listens, and says where. A port that is not given is observed, never guessed.
// Looking costs a process, so it is done seldom while there is an address to knock at.
func (a *App) awaitAddress(ctx context.Context, box *session.Box, server *session.Server, taken []netip.AddrPort) (string, int, error) {
	const interval, knocksPerLook = 10 * time.Millisecond, 25
	deadline, expected := box.Stage.Host.RunDeadline(), cmp.Or(a.lastSeen.Load(), &a.Options)
	var opened []netip.AddrPort
	// A start is left alone for most of the time that the last one took, and looked at only if it takes much longer.
	usual := int(a.knocks.Load())
	for round, mayStart := 1, patience(deadline.Limit, server.CPU); mayStart() && ctx.Err() == nil; round++ {
		time.Sleep(interval)
		exit, ended := server.Exit()
		if ended && server.Died() && !exit.Survivors {
			return "", 0, advised(server.AwaitPort(ctx))
		} else if round < usual*3/4 && !ended {
			continue
		}
		every := knocksPerLook / 5
		if expected.Port != 0 {
			if connection, err := box.Dial(ctx, expected.Address()); err == nil {
				a.knocks.Store(int64(round))
				return expected.Host, expected.Port, connection.Close()
			}
			every = max(knocksPerLook, 2*usual)
		}
		if round%every != 0 && !ended {
			continue
		}
		var err error
		if opened, err = listening(ctx, box); err != nil {
			return "", 0, err
		}
		opened = slices.DeleteFunc(opened, func(at netip.AddrPort) bool {
			return slices.Contains(taken, at) || isTooling(at.Port()) || box.Fresh != nil && int(at.Port()) == box.Fresh.Port
		})
		for _, at := range opened {
			if a.Port == 0 || a.Port == int(at.Port()) {
				seen := &Options{Host: hostOf(at.Addr(), a.Host), Port: int(at.Port())}
				a.lastSeen.Store(seen)
				return seen.Host, seen.Port, nil
			}
		}
		switch {
		case ended && exit.Code == 0 && !exit.Survivors:
			return "", 0, &endedQuietly{advised(server.Failure("exited 0 before it listened on a port"))}
		case ended && server.Died():
			return "", 0, advised(server.AwaitPort(ctx))
		}
	}
	if len(opened) > 0 {
		return "", 0, server.Failure(fmt.Sprintf("listens on port %d and not on %d: correct app.port in the policy, or leave it out", opened[0].Port(), server.Port))
	}
	return "", 0, server.Failure(fmt.Sprintf("listened on no port within %s: check app.run, or raise %s in the policy", deadline.Limit, deadline.Key))
}

// patience lasts for a limit, and a few times as long while the server computes: a large application loads for
// longer than a proof runs, and a slow runner must give the same answer.
func patience(limit time.Duration, used func() time.Duration) func() bool {
	const maxLimits, looksPerLimit = 5, 10
	began, next, last := time.Now(), limit-limit/looksPerLimit, -limit
	return func() bool {
		if waited := time.Since(began); waited >= next {
			before := last
			last, next = used(), waited+limit/looksPerLimit
			return last-before > limit/1000 && waited < maxLimits*limit
		}
		return true
	}
}

// awaitRest waits until the servers compute no more. Node's applications often listen before they have made their
// tables, which takes longer in another server.
func (a *App) awaitRest(servers session.Servers) {
	const interval, noise = 20 * time.Millisecond, time.Millisecond
	rest := 2 * interval
	if len(servers) > 1 {
		rest = 10 * interval
	} else if a.Lang() != "javascript" {
		return
	}
	busy, used := time.Now(), servers.CPU()
	for end := busy.Add(a.host.Timeout / 4); time.Since(busy) < rest && time.Now().Before(end); {
		time.Sleep(interval)
		before := used
		if used = servers.CPU(); used-before > noise {
			busy = time.Now()
		}
	}
}

// advised gives a failed start the general remedy, unless it has a better one.
func advised(err error) error {
	if failure, ok := err.(*session.Failure); ok && failure.Code == finding.CodeServiceNotReady && !strings.Contains(failure.Text, "policy") { //nolint:errorlint // It is changed in place.
		failure.Text += "; install its dependencies before the run, and give what it needs under app in the policy: run, env, services or setup"
	}
	return err
}

// isTooling knows the ports of Node's inspector and of LiveReload.
func isTooling(port uint16) bool { return port == 9229 || port == 35729 }

// hostOf is "" for the usual loopback address.
func hostOf(address netip.Addr, given string) string {
	if address = address.Unmap(); address.IsUnspecified() {
		return given
	}
	return strings.TrimSuffix(address.String(), "127.0.0.1")
}

// listening lists the box's listening TCP sockets, lowest port first.
func listening(ctx context.Context, box *session.Box) ([]netip.AddrPort, error) {
	var tables bytes.Buffer
	command := box.Command([]string{"cat", "/proc/self/net/tcp", "/proc/self/net/tcp6"})
	command.Stdout, command.Timeout = &tables, box.Stage.Host.Timeout
	_, err := sandbox.Run(ctx, box.Box, command)
	return readListeners(tables.String()), err
}

func readListeners(tables string) (sockets []netip.AddrPort) {
	const listenState = "0A"
	for line := range strings.Lines(tables) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[3] != listenState {
			continue
		}
		host, portText, _ := strings.Cut(fields[1], ":")
		raw, _ := hex.DecodeString(host)
		for word := range slices.Chunk(raw, 4) {
			slices.Reverse(word)
		}
		address, valid := netip.AddrFromSlice(raw)
		if port, err := strconv.ParseUint(portText, 16, 16); valid && err == nil {
			sockets = append(sockets, netip.AddrPortFrom(address, uint16(port)))
		}
	}
	slices.SortStableFunc(sockets, func(a, b netip.AddrPort) int { return int(a.Port()) - int(b.Port()) })
	return sockets
}
