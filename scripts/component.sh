#!/usr/bin/env bash
# Builds pinned components that the tests compare the provider with. They are no dependencies of the provider.
# Usage: component.sh NAME..., which gives .tools/bin/NAME and .tools/bin/NAME-manifests.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
mkdir -p "$tools/bin"
cd "$(mktemp -d)"

# Some components take a port and no address. They are built with a copy of Go's net.Listen that keeps such a port on loopback.
loopback_overlay() {
  local dial
  dial=$(go env GOROOT)/src/net/dial.go
  awk '{ print } /^func \(lc \*ListenConfig\) Listen\(/ {
    print "if host, port, _ := SplitHostPort(address); port != \"\" && (host == \"\" || host == \"0.0.0.0\") { address = \"127.0.0.1:0\" }"
  }' "$dial" > "$tools/loopback-dial.go.txt"
  printf '{"Replace": {"%s": "%s"}}' "$dial" "$tools/loopback-dial.go.txt" > "$tools/loopback.json"
  echo "-overlay=$tools/loopback.json"
}

for name; do
  flags=-mod=readonly
  case $name in
    kueue) module=sigs.k8s.io/kueue version=v0.17.8 program=cmd/kueue manifests=config/components ;;
    jobset) module=sigs.k8s.io/jobset version=v0.12.0 program=. manifests=config/components ;;
    lws) module=sigs.k8s.io/lws version=v0.10.0 program=cmd manifests=config ;;
    kuberay) module=github.com/ray-project/kuberay/ray-operator version=v1.5.0 program=. manifests=config ;;
    karpenter) module=sigs.k8s.io/karpenter version=v1.14.1 program=kwok manifests=. ;;
    kai) module=github.com/kai-scheduler/KAI-scheduler version=v0.16.9 program=cmd/scheduler manifests=deployments/kai-scheduler ;;
    rollouts) module=github.com/argoproj/argo-rollouts version=v1.10.1 program=cmd/rollouts-controller manifests=manifests ;;
    tekton) module=github.com/tektoncd/pipeline version=v1.16.0 program=cmd/controller manifests=config ;;
    knative) module=knative.dev/serving version=v0.48.2 program=cmd/controller manifests=config/core ;;
    promtool) module=github.com/prometheus/prometheus version=v0.313.5 program=cmd/promtool manifests=. ;;
    *) echo "There is no component $name" >&2 && exit 2 ;;
  esac
  case $name in karpenter | kai | rollouts | tekton | knative) flags="$flags $(loopback_overlay)" ;; esac
  binary=$tools/$name-${version#v}/$name
  source=$(go mod download -json "$module@$version" | sed -nE 's/.*"Dir": "(.*)",/\1/p')
  [ -x "$binary" ] || GOWORK=off GOFLAGS=$flags go build -C "$source" -o "$binary" "./$program"
  ln -sfn "$binary" "$tools/bin/$name"
  ln -sfn "$source/$manifests" "$tools/bin/$name-manifests"
done
rmdir "$PWD"
