# shellcheck shell=bash
# Sourced by the scripts that build Proofgate. They set root, the source, and work, a directory of their own.
# The job's Go, of any age, only downloads: its settings and caches are read, and never changed.
: "${root:?}" "${work:?}"

case $(uname -m) in
  x86_64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  *) arch=$(uname -m) ;;
esac

# Prints the version and path of the newest Go here. A runner caches newer ones than it puts on PATH.
installed_go() {
  local candidate said
  for candidate in "$(type -P go)" "${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"/go/*/*/bin/go; do
    said=$(own_go "$candidate" version 2>/dev/null) || continue
    [[ $said =~ go(1\.[0-9.]+) ]] && echo "${BASH_REMATCH[1]} $candidate"
  done | sort -V | tail -n 1
}

own_go() {
  env -u GOROOT -u GOOS -u GOARCH -u GOAMD64 -u GOARM64 -u GOEXPERIMENT -u GOCACHEPROG \
    XDG_CONFIG_HOME="$work/config" GOENV=off GOWORK=off GO111MODULE=on GOTOOLCHAIN=local GOFLAGS= CGO_ENABLED=0 \
    GOPATH="$work/go" GOMODCACHE="$work/go/pkg/mod" GOCACHE="$work/go/cache" "$@"
}

job_setting() {
  env -u GOROOT GOENV="${GOENV:-${XDG_CONFIG_HOME:-${HOME:-}/.config}/go/env}" XDG_CONFIG_HOME="$work/config" \
    GOTOOLCHAIN=local GOFLAGS= GOWORK=off "$go" env "$1"
}

# Go's releases are modules, so the checksum database vouches for them. Before 1.21, Go cannot switch by itself.
download_go() {
  local module=golang.org/toolchain@v0.0.1-go$1.linux-$arch
  own_go "$go" mod download "$module" || return
  chmod -R u+x "$work/go/pkg/mod/$module"/{bin,pkg/tool} || return
  go=$work/go/pkg/mod/$module/bin/go version=$1
}

newest_patch() {
  own_go "$go" list -m -versions golang.org/toolchain | tr ' ' '\n' |
    sed -nE "s/^v0\.0\.1-go(${1//./\\.}\.[0-9]+)\.linux-$arch$/\1/p" | sort -V | tail -n 1
}

is_at_least() { printf '%s\n' "$2" "$1" | sort -V -C; }

# Sets go to the newest patch of the Go that go.mod names, since patches mend the standard library's vulnerabilities.
choose_go() {
  local needed version newest
  needed=$(sed -n 's/^go //p' "$root/go.mod")
  cd "$work" || return
  read -r version go < <(installed_go) ||
    fail "There is no Go to build Proofgate. Use a release's tag, install any Go first, or give the input binary."
  GOPROXY=$(job_setting GOPROXY) GOSUMDB=$(job_setting GOSUMDB) job_modules=$(job_setting GOMODCACHE)
  export GOPROXY GOSUMDB
  newest=$(newest_patch "${needed%.*}") || true
  if [[ $version == "$newest" ]] || { [[ -n $newest ]] && download_go "$newest"; }; then
    return
  fi
  # Not every proxy lists Go's releases.
  is_at_least "$version" "$needed" || download_go "$needed" ||
    fail "Proofgate needs Go $needed, and the job's Go $version could not download it. Install it first, or use a release's tag."
  warn "The newest patch of Go ${needed%.*} could not be downloaded, so Go $version builds Proofgate."
}

# build ARCH FILE [FLAG...]. The job's module cache serves as a first proxy, and go.sum checks what it gives.
build() {
  (cd "$root" && own_go GOARCH="$1" GOPROXY="file://${job_modules// /%20}/cache/download,$GOPROXY" \
    "$go" build -trimpath -buildvcs=false "${@:3}" -o "$2" ./cmd/proofgate)
}

# Go makes what it downloads read-only, which stops any user but root.
remove() { [[ ! -e $1 ]] || { chmod -R u+w "$1" && rm -rf "$1"; }; }
