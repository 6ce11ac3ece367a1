#!/usr/bin/env bash
# Makes each named tool available as .tools/bin/NAME. It takes one from PATH that is new enough,
# or else installs the pinned one from conda-forge into .tools, or else says what to install.
# NAME=VERSION accepts an older one on PATH than the tests need.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools

# name, conda package, pinned version, least version on PATH, arguments that print the version
pins='
terraform      terraform         1.15.5 1.14 version
tofu           opentofu          1.11.5 1.11 version
etcd           etcd              3.4.16 3.4  --version
kube-apiserver kubernetes-server 1.34.3 1.34 --version
kube-scheduler kubernetes-server 1.34.3 1.34 --version
kube-controller-manager kubernetes-server 1.34.3 1.34 --version
kubectl        kubernetes-client 1.34.3 1.33 version --client
golangci-lint  golangci-lint     2.12.2 2.12 version
actionlint     actionlint        1.7.12 1.7  -version
goreleaser     goreleaser        2.11.2 2.11 --version
terraform-provider-kubernetes terraform-provider-kubernetes 3.1.0 - -
terraform-provider-azurerm terraform-provider-azurerm 4.74.0 - -
terraform-provider-google terraform-provider-google 7.33.0 - -
'

version_of() { CHECKPOINT_DISABLE=1 "$@" 2>/dev/null | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1; }
at_least() { [ -n "$1" ] && [ "$(printf '%s\n' "$2" "$1" | sort -V | head -n 1)" = "$2" ]; }
installed() { find "$1" \( -path "*/bin/$2" -o -name "$2_v*" \) ! -type d 2>/dev/null | head -n 1; }

mkdir -p "$tools/bin"
for wanted in "$@"; do
  read -r name package pin least arguments < <(grep "^${wanted%%=*} " <<<"$pins") || { echo "Unknown tool: $wanted" >&2; exit 2; }
  [[ $wanted == *=* ]] && least=${wanted#*=}
  prefix=$tools/$package-$pin
  path=$(installed "$prefix" "$name" || true)

  # shellcheck disable=SC2086 # The arguments are separate words.
  if [ -z "$path" ] && [ "$least" != - ] && found=$(command -v "$name") && at_least "$(version_of "$found" $arguments || true)" "$least"; then
    path=$found
  fi
  if [ -z "$path" ]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
      echo "$name is needed. Put version ${least/#-/$pin} or later on PATH, or install micromamba and this script will fetch $pin." >&2
      exit 1
    }
    echo "Installing $package $pin into .tools" >&2
    "$installer" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$package=$pin" >&2
    path=$(installed "$prefix" "$name")
  fi
  [ "$path" = "$tools/bin/$name" ] || ln -sfn "$path" "$tools/bin/$name"
done
