//go:build linux && !amd64

package agent

// These are arm64's. No other architecture has a seccomp filter, so no box opens there.
const sysSetns, sysSeccomp, sysRenameat2, sysStatx = 268, 277, 276, 291
