#!/usr/bin/env bash
# Becomes the gate. A job cannot write its own cgroup, and without one the sandbox's assurance is lower,
# so the gate starts in a scope of the user's systemd where there is one.
set -euo pipefail
# shellcheck source=action/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

scope=()
if [[ $EUID != 0 && -z ${INPUT_MERGE:-}${INPUT_PUBLISH:-} ]] && systemd_run=$(type -P systemd-run); then
  export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/run/user/$EUID}
  scope=("$systemd_run" --user --scope --quiet --collect --property=Delegate=yes --)
  timeout 10 "${scope[@]}" true </dev/null >/dev/null 2>&1 || scope=()
fi

# The gate finds the project's interpreters on the job's PATH, and runs them only in the sandbox.
PATH=$JOB_PATH
exec ${scope[@]+"${scope[@]}"} "$PROOFGATE_BINARY" action
