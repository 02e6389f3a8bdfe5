# shellcheck shell=bash
# For the demos: runs the calling script again inside the sandbox, in a copy of an example with a
# throwaway Pulumi home. It takes the example's name, and then the sandbox's flags.

root=$(cd "$(dirname "$0")/.." && pwd)
binaries=$root/target/debug

if [[ -z ${FLOTILLA_SANDBOX_URL:-} ]]; then
  exec "$binaries/flotilla-sandbox" run "${@:2}" -- "$0"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$root/examples/$1" "$scratch/program"
cd "$scratch/program" || exit

export PULUMI_HOME=$scratch/home PULUMI_SKIP_UPDATE_CHECK=true
export PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true PULUMI_DISABLE_REGISTRY_RESOLVE=true
plugin=$binaries/pulumi-resource-flotilla
pulumi plugin install resource flotilla "$("$plugin" --version | cut -d' ' -f2)" --file "$plugin"

pulumi stack init demo
pulumi config set organizationId "$FLOTILLA_SANDBOX_QOVERY_ORG"
