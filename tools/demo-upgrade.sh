#!/usr/bin/env bash
# Upgrades the estate of examples/upgrade-waves-yaml on the sandbox, with some trouble on the way.
set -euo pipefail

# shellcheck source=tools/in-sandbox.sh
source "$(dirname "$0")/in-sandbox.sh" upgrade-waves-yaml --speed 5

tell() { printf '\n==> %s\n\n' "$*"; }
up() { pulumi up --yes --skip-preview; }
is_stopped() {
  if "$@"; then
    echo "That should have been stopped." >&2
    exit 1
  fi
}
canary=$FLOTILLA_SANDBOX_URL/health/canary
canary_answers() { curl --fail --silent --show-error -X PUT "$canary" -d "{\"status\": $1}"; }

tell "The estate is made on Kubernetes 1.33."
pulumi config set canaryUrl "$canary"
up
"$plugin" inventory

tell "A budget lets no pod be drained, so the preview of 1.34 fails and no wave starts."
kubectl create poddisruptionbudget checkout --selector app=checkout --max-unavailable 0
pulumi config set-all --plaintext minor=34 --plaintext patch=1 \
  --plaintext gkeVersion=1.34.6-gke.200 --plaintext soak=5s
is_stopped pulumi preview

tell "Without that budget the preview passes. Staging is upgraded, but its canary is unhealthy."
kubectl delete poddisruptionbudget checkout
canary_answers 503
is_stopped pulumi up --yes
"$plugin" inventory azure | grep -F ' 1.33.4 '

tell "The canary recovers, and the soak begins."
canary_answers 200
is_stopped up
sleep 5

tell "The soak is over, and production waits for an approval."
is_stopped up

tell "With the approval, the last waves go ahead."
pulumi config set approvedVersion 1.34.1
up
"$plugin" inventory
pulumi preview --expect-no-changes >/dev/null
tell "The estate is on 1.34.1."
