#!/usr/bin/env bash
# Builds the pinned Kueue as .tools/bin/kueue, with its manifests beside it. It is no dependency of the provider.
set -euo pipefail
version=v0.17.8
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
into=$tools/kueue-${version#v}
mkdir -p "$into" "$tools/bin"
cd "$(mktemp -d)"
[ -x "$into/kueue" ] || GOBIN=$into go install "sigs.k8s.io/kueue/cmd/kueue@$version"
go mod download "sigs.k8s.io/kueue@$version"
ln -sfn "$into/kueue" "$tools/bin/kueue"
ln -sfn "$(go env GOMODCACHE)/sigs.k8s.io/kueue@$version/config/components" "$tools/bin/kueue-manifests"
rmdir "$PWD"
