#!/usr/bin/env bash
# Builds pinned components that the tests compare the provider with. They are no dependencies of the provider.
# Usage: component.sh NAME..., which gives .tools/bin/NAME and .tools/bin/NAME-manifests.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
mkdir -p "$tools/bin"
cd "$(mktemp -d)"
for name; do
  case $name in
    kueue) module=sigs.k8s.io/kueue version=v0.17.8 program=/cmd/kueue manifests=config/components ;;
    jobset) module=sigs.k8s.io/jobset version=v0.12.0 program= manifests=config/components ;;
    lws) module=sigs.k8s.io/lws version=v0.10.0 program=/cmd manifests=config ;;
    kuberay) module=github.com/ray-project/kuberay/ray-operator version=v1.5.0 program= manifests=config ;;
    karpenter) module=sigs.k8s.io/karpenter version=v1.14.1 program=/kwok manifests=. ;;
    kai) module=github.com/kai-scheduler/KAI-scheduler version=v0.16.9 program=/cmd/scheduler manifests=deployments/kai-scheduler ;;
    *) echo "There is no component $name" >&2 && exit 2 ;;
  esac
  into=$tools/$name-${version#v}
  binary=$into/$(basename "$module$program")
  [ -x "$binary" ] || GOBIN=$into go install "$module$program@$version"
  source=$(go mod download -json "$module@$version" | sed -nE 's/.*"Dir": "(.*)",/\1/p')
  ln -sfn "$binary" "$tools/bin/$name"
  ln -sfn "$source/$manifests" "$tools/bin/$name-manifests"
done
rmdir "$PWD"
