#!/usr/bin/env bash
# Sets the step's output "binary": the one given, else the pinned release, else the default branch's
# build of this source, else a new build. It sets "artifact" to the name under which to keep that.
set -euo pipefail
# shellcheck source=action/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

# No program that this script starts has a use for them.
token=${INPUT_TOKEN:-} release_token=${INPUT_RELEASE_TOKEN:-${INPUT_TOKEN:-}}
unset INPUT_TOKEN INPUT_RELEASE_TOKEN

trusted_events='^(push|schedule|workflow_dispatch)$'

use() {
  output binary "$1"
  exit 0
}

get() { curl --disable --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 "$@"; }

# api TOKEN PATH [ACCEPT]. Curl keeps the header from a host that GitHub redirects it to.
api() {
  [[ -n $1 && -n ${GITHUB_API_URL:-} ]] &&
    get --header @- --header "Accept: ${3:-application/vnd.github+json}" "$GITHUB_API_URL/repos/$2" <<<"Authorization: Bearer $1"
}

# A private repository serves its releases through the API alone.
get_private() {
  [[ $1 =~ ^"${GITHUB_SERVER_URL:-https://github.com}"/([^/]+/[^/]+)/releases/download/([^/]+)/([^/]+)$ ]] || return
  local repository=${BASH_REMATCH[1]} tag=${BASH_REMATCH[2]} name=${BASH_REMATCH[3]} id
  id=$(api "$release_token" "$repository/releases/tags/$tag" | jq -e --arg name "$name" '.assets[] | select(.name == $name).id') &&
    api "$release_token" "$repository/releases/assets/$id" application/octet-stream
}

try_release() {
  local sum address archive=$work/release.tar.gz
  read -r sum address < <(grep -E "^[0-9a-f]{64} +.*_linux_$arch\.tar\.gz$" "$root/action/release.sha256") || return 0
  if ! get --output "$archive" "$address" && ! get_private "$address" >"$archive"; then
    warn "The release could not be downloaded, so Proofgate is built from source. A private copy needs a release-token that can read it."
    return
  fi
  [[ $(sha256sum <"$archive") == "$sum "* ]] ||
    fail "The release does not match the SHA-256 in action/release.sha256, so it was not run."
  tar -xzf "$archive" -C "$work" --no-same-owner proofgate
  use "$work/proofgate"
}

# The runner gives no reliable revision of a composite Action, and one at a local path has none.
source_digest() {
  (cd "$root" && find action cmd internal go.mod go.sum -name testdata -prune -o -type f ! -name '*_test.go' -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c 1-32)
}

# A build is kept as an artifact, since GitHub says which run made one. The Actions cache would not do: a pull
# request's own entry hides the default branch's, and unpacking it can write over any file of the job.
try_kept_build() {
  local actions=${GITHUB_REPOSITORY:-}/actions id run
  while read -r id run; do
    # A run that a comment or another run starts counts as the default branch's, and may run a pull request's code.
    [[ $(api "$token" "$actions/runs/$run" | jq -r .event) =~ $trusted_events ]] || continue
    api "$token" "$actions/artifacts/$id/zip" >"$work/kept.zip" && unzip -p "$work/kept.zip" proofgate >"$work/kept" &&
      chmod +x "$work/kept" && "$work/kept" --version >/dev/null || return 0
    echo "Using the build that a run on $default_branch kept."
    mv "$work/kept" "$work/proofgate"
    use "$work/proofgate"
  done < <(kept_builds 2>/dev/null)
}

kept_builds() {
  # shellcheck disable=SC2016 # They are jq's variables.
  api "$token" "${GITHUB_REPOSITORY:-}/actions/artifacts?name=$artifact&per_page=100" |
    jq -r --arg name "$artifact" --arg branch "$default_branch" '.artifacts[]
      | select(.name == $name and (.expired | not) and .workflow_run.head_branch == $branch)
      | select(.workflow_run | .repository_id != null and .head_repository_id == .repository_id)
      | "\(.id) \(.workflow_run.id)"'
}

on_default_branch() {
  [[ ${GITHUB_EVENT_NAME:-} =~ $trusted_events && ${GITHUB_REF:-} == "refs/heads/$default_branch" ]]
}

[[ $(uname -s) == Linux ]] || fail "Reproducers run on Linux only. Give this job a Linux runner."

if [[ -n ${INPUT_BINARY:-} ]]; then
  binary=$INPUT_BINARY
  [[ -e $binary ]] || binary=$(type -P -- "$binary") || true
  [[ -f $binary && -x $binary && $binary != *[$'\r\n']* ]] ||
    fail "The input binary names no executable file. A downloaded artifact needs chmod +x."
  use "$(realpath -- "$binary")"
fi

root=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
work=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/proofgate.XXXXXX")
# shellcheck source=action/go.sh
. "$root/action/go.sh"
try_release

default_branch=${DEFAULT_BRANCH:-}
[[ ${GITHUB_EVENT_NAME:-} != schedule ]] || default_branch=${GITHUB_REF#refs/heads/}
artifact=proofgate-$arch-$(source_digest) || fail "Proofgate could not be built: this copy of the Action lacks its source."
try_kept_build

echo "Building Proofgate. A run on the default branch keeps its build for jobs that have the permission actions: read."
trap 'remove "$work/go" || true' EXIT
choose_go
build "$arch" "$work/proofgate" || fail "Proofgate could not be built. Use a release's tag, or give the input binary."
if on_default_branch; then output artifact "$artifact"; fi
use "$work/proofgate"
