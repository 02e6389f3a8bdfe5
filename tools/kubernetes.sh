#!/usr/bin/env bash
# Links etcd and Kubernetes's programs into TOOLS/bin: from PATH, conda-forge or setup-envtest.
set -euo pipefail

tools=${1:?usage: kubernetes.sh TOOLS}
programs=(etcd kubectl kube-apiserver kube-controller-manager)
version=1.34

if type -P "${programs[@]}" >/dev/null; then
  search=$PATH
elif type -P micromamba >/dev/null; then
  search=$tools/kubernetes/bin
  [[ -x $search/kube-controller-manager ]] ||
    micromamba create --quiet --yes --channel conda-forge --prefix "$tools/kubernetes" \
      "kubernetes-server=$version.3" "kubernetes-client=$version.3" etcd=3.4.16
else
  search=$tools/kubernetes:$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22 \
    use "$version.x" --bin-dir "$tools/kubernetes" --print path)
  # setup-envtest has no controller manager. Kubernetes releases one for Linux only.
  manager=$tools/kubernetes/kube-controller-manager
  curl --fail --silent --show-error --location --output "$manager" \
    "https://dl.k8s.io/v$version.3/bin/$(go env GOOS)/$(go env GOARCH)/kube-controller-manager"
  chmod +x "$manager"
fi

mkdir -p "$tools/bin"
for program in "${programs[@]}"; do
  found=$(PATH=$search type -P "$program")
  [[ $found -ef $tools/bin/$program ]] || ln -sf "$found" "$tools/bin/$program"
done
