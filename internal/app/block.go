package app

import (
	"fmt"
	"strings"

	"proofgate/internal/request"
)

// Block writes how the application starts as YAML for the policy. Empty options give a block to fill in.
func (o Options) Block() string {
	// The kernel hands out the ports from here on, so the next start gets another.
	const firstRandomPort = 32768
	if o.Run == nil {
		return "app:\n  run: [PROGRAM, ARGUMENT]  # the command that starts the server\n  port: 8000\n"
	}
	var block strings.Builder
	block.WriteString("app:\n")
	add := func(key string, value any, given bool) {
		if given {
			fmt.Fprintf(&block, "  %s: %s\n", key, request.Flow(value))
		}
	}
	add("run", o.Run, true)
	add("dir", o.Dir, o.Dir != "")
	add("host", o.Host, o.Host != "")
	add("port", o.Port, o.Port != 0 && o.Port < firstRandomPort)
	add("env", o.Env, len(o.Env) > 0)
	add("setup", o.Setup, len(o.Setup) > 0)
	return block.String()
}
