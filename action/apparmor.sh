#!/usr/bin/env bash
# Where AppArmor keeps the sandbox from working, allows user namespaces to one root-owned copy of
# Proofgate, and sets the step's output "binary" to that copy. Nothing else on the machine changes.
set -euo pipefail
# shellcheck source=action/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"

case ${INPUT_APPARMOR:-auto} in
  auto) [[ ${RUNNER_ENVIRONMENT:-} == github-hosted ]] || exit 0 ;;
  true) ;;
  false) exit 0 ;;
  *) fail "The input apparmor must be auto, true or false." ;;
esac

[[ ${INPUT_BACKEND:-} != container && ${INPUT_BACKEND:-} != landlock ]] || exit 0
[[ $(PATH=$PATH:/usr/sbin:/sbin sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]] || exit 0

has_namespaces() { "$1" doctor --backend namespaces --json >/dev/null 2>&1; }

if has_namespaces "$PROOFGATE_BINARY"; then
  exit 0
fi

# The profile goes by path, so the path must be one that the job cannot write: /opt and /usr/local are not.
name=proofgate-$(sha256sum <"$PROOFGATE_BINARY" | cut -c 1-16)
confined=/usr/lib/proofgate/$name/proofgate

if sudo -n install -D -o root -g root -m 0755 "$PROOFGATE_BINARY" "$confined" &&
  sudo -n apparmor_parser --replace --skip-cache <<PROFILE; then
abi <abi/4.0>,
profile $name $confined flags=(unconfined) {
  userns,
}
PROFILE
  echo "Loaded the AppArmor profile $name, which allows user namespaces to $confined."
  output binary "$confined"
else
  warn "AppArmor restricts user namespaces, and the profile could not be loaded. The gate uses the next sandbox that works."
fi
