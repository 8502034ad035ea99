//go:build linux && !amd64

package seccomp

import "proofgate/internal/sandbox/wire"

func legacyCalls() []wire.Call { return nil }

func legacyMoves() []wire.Call { return nil }
