#!/usr/bin/env bash
# Builds the control plane that tools/kubernetes pins, as .tools/newest/NAME. conda-forge has no build of it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cd "$root/tools/kubernetes"
version=$(go list -m -f '{{.Version}}' k8s.io/kubernetes)
into=$root/.tools/kubernetes-${version#v}
if [ ! -x "$into/kube-scheduler" ]; then
  echo "Building Kubernetes $version into .tools, which takes several minutes" >&2
  IFS=. read -r major minor _ <<<"${version#v}"
  v=k8s.io/component-base/version
  go build -o "$into/" -ldflags "-s -w -X $v.gitVersion=$version -X $v.gitMajor=$major -X $v.gitMinor=$minor" tool
fi
ln -sfn "$into" "$root/.tools/newest"
