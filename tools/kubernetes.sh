#!/usr/bin/env bash
# Links etcd, kubectl and kube-apiserver into TOOLS/bin: from PATH, conda-forge or setup-envtest.
set -euo pipefail

tools=${1:?usage: kubernetes.sh TOOLS}
programs=(etcd kubectl kube-apiserver)
version=1.34

if type -P "${programs[@]}" >/dev/null; then
  search=$PATH
elif type -P micromamba >/dev/null; then
  micromamba create --quiet --yes --channel conda-forge --prefix "$tools/kubernetes" \
    "kubernetes-server=$version.3" "kubernetes-client=$version.3" etcd=3.4.16
  search=$tools/kubernetes/bin
else
  search=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22 \
    use "$version.x" --bin-dir "$tools/kubernetes" --print path)
fi

mkdir -p "$tools/bin"
for program in "${programs[@]}"; do
  ln -sf "$(PATH=$search type -P "$program")" "$tools/bin/$program"
done
