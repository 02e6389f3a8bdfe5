#!/usr/bin/env bash
# Packs a built plugin as the tarball that Pulumi downloads, and lists its checksum.
set -euo pipefail

binary=${1:?usage: package-plugin.sh BINARY OUT}
out=${2:?usage: package-plugin.sh BINARY OUT}

# Pulumi names platforms as Go does.
case $(rustc --print host-tuple) in
  *linux*) os=linux ;;
  *darwin*) os=darwin ;;
  *windows*) os=windows ;;
  *) echo "Pulumi does not run on this system" >&2 && exit 1 ;;
esac
case $(rustc --print host-tuple) in
  x86_64*) arch=amd64 ;;
  aarch64*) arch=arm64 ;;
  *) echo "Pulumi does not run on this processor" >&2 && exit 1 ;;
esac

name=pulumi-resource-flotilla-v$("$binary" --version | cut -d' ' -f2)
mkdir -p "$out"
tar -czf "$out/$name-$os-$arch.tar.gz" -C "$(dirname "$binary")" "$(basename "$binary")"
cd "$out"
shasum -a 256 "$name"-*.tar.gz >"$name-checksums.txt"
