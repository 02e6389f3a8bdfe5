#!/usr/bin/env bash
# Builds the Python and npm packages from the generated SDKs, in a copy that leaves those clean.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?usage: package-sdks.sh OUT}"
out=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$root/sdk/python" "$root/sdk/nodejs" "$scratch"

"$root/.tools/venv/bin/python" -m build --no-isolation --outdir "$out" "$scratch/python" >/dev/null

cd "$scratch/nodejs"
npm install --silent --no-audit --no-fund --ignore-scripts
npx tsc
cp package.json README.md bin
npm pack --silent --pack-destination "$out" ./bin
