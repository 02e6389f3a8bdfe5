#!/usr/bin/env bash
# Deploys examples/qovery-yaml to the sandbox and destroys it, in a throwaway Pulumi home.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
binaries=$root/target/debug

if [[ -z ${FLOTILLA_SANDBOX_URL:-} ]]; then
  exec "$binaries/flotilla-sandbox" run --only qovery -- "$0"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$root/examples/qovery-yaml" "$scratch/program"
cd "$scratch/program"

export PULUMI_HOME=$scratch/home PULUMI_SKIP_UPDATE_CHECK=true
export PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true PULUMI_DISABLE_REGISTRY_RESOLVE=true
plugin=$binaries/pulumi-resource-flotilla
pulumi plugin install resource flotilla "$("$plugin" --version | cut -d' ' -f2)" --file "$plugin"

pulumi stack init demo
pulumi config set organizationId "$FLOTILLA_SANDBOX_QOVERY_ORG"
pulumi up --yes --skip-preview
url=$(pulumi stack output url)
pulumi destroy --yes --skip-preview
printf '\nThe application was deployed at %s, and has been removed again.\n' "$url"
