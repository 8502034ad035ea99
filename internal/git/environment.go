package git

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// environment drops what a calling git, such as a hook's, left behind, and keeps git off the network.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") &&
			!startsWithAny(entry, "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=")
	})
	return append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
}

// Online lets git reach a remote as the user's own git would. Each secret is a key and its value,
// and goes in the environment, where other users cannot read it.
func (r Runner) Online(secrets ...[2]string) Runner {
	r.env = append(slices.Clip(r.env), "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
	for _, entry := range os.Environ() {
		if startsWithAny(entry, "GIT_SSL_", "GIT_SSH", "GIT_PROXY_", "GIT_HTTP_", "GIT_ASKPASS=",
			"GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_") {
			r.env = append(r.env, entry)
		}
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // Unset is none.
	for _, secret := range secrets {
		r.env = append(r.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, secret[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, secret[1]))
		count++
	}
	r.env = append(r.env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
	return r.With("gc.auto=0", "maintenance.auto=false", "protocol.version=2")
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
