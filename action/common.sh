# shellcheck shell=sh
# Sourced first by every step. It keeps the job's PATH in JOB_PATH, and takes out of PATH what lies in
# the checkout: with .venv/bin there, a pull request could commit a curl or a bash of its own.
# Until that is done, only the shell's own commands may be used.

JOB_PATH=${JOB_PATH:-$PATH}
export JOB_PATH

physical() { (cd -P -- "$1" 2>/dev/null && pwd); }

outside_checkout() {
  checkout=${GITHUB_WORKSPACE:-$PWD}
  case $1 in /*) ;; *) return 1 ;; esac
  case $1/ in "$checkout"/*) return 1 ;; esac
  case $(physical "$1")/ in / | "$(physical "$checkout")"/*) return 1 ;; esac
}

rest=$PATH: kept=
while [ -n "$rest" ]; do
  if outside_checkout "${rest%%:*}"; then kept=${kept:+$kept:}${rest%%:*}; fi
  rest=${rest#*:}
done
PATH=${kept:-/usr/bin:/bin}
unset BASH_ENV rest kept checkout

fail() {
  echo "::error title=Proofgate::$1" >&2
  exit 2
}

warn() { echo "::warning title=Proofgate::$1" >&2; }

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }
