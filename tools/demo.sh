#!/usr/bin/env bash
# Deploys examples/qovery-yaml to the sandbox and destroys it, in a throwaway Pulumi home.
set -euo pipefail

# shellcheck source=tools/in-sandbox.sh
source "$(dirname "$0")/in-sandbox.sh" qovery-yaml --only qovery

pulumi up --yes --skip-preview
url=$(pulumi stack output url)
pulumi destroy --yes --skip-preview
printf '\nThe application was deployed at %s, and has been removed again.\n' "$url"
