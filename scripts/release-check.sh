#!/usr/bin/env bash
# Builds the release of one platform, such as linux_amd64, as a snapshot. Then it checks the sums,
# unpacks the zip into a mirror and runs the demo from there.
set -euo pipefail
cd "$(dirname "$0")/.."
platform=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# GoReleaser can narrow a build to one target, but not a release.
sed -E "s/goos: .*/goos: [${platform%_*}]/; s/goarch: .*/goarch: [${platform#*_}]/" .goreleaser.yml >"$work/goreleaser.yml"
skip=(--skip=sign)
[ -z "${GPG_FINGERPRINT:-}" ] || skip=()
.tools/bin/goreleaser release --snapshot --clean --config "$work/goreleaser.yml" "${skip[@]}"

sums=$(cd dist && echo *_SHA256SUMS)
prefix=${sums%_SHA256SUMS}
cp terraform-registry-manifest.json "dist/${prefix}_manifest.json"
(cd dist && shasum -a 256 -c "$sums")
[ -z "${GPG_FINGERPRINT:-}" ] || gpg --verify "dist/$sums.sig" "dist/$sums"

target=$work/mirror/terraform.local/aiinfra/aiinfra/${prefix##*_}/$platform
mkdir -p "$target"
unzip -q "dist/${prefix}_$platform.zip" -d "$target"
scripts/demo.sh "$PWD/.tools/bin/terraform" "$work/mirror"
