#!/usr/bin/env bash
# Builds the release of one platform, such as linux_amd64, as a snapshot. Then it checks the sums,
# runs the demo from the provider's zip, and checks a plan with the plugin, from its archive and from a clone.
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

# check_plan FOLDER runs the plugin in that folder as kubectl does, outside the checkout.
check_plan() {
  local status=0
  (cd "$work/example" && PATH=$1:$PATH "$kubectl" aiinfra check --snapshot cluster.yaml --plan plan.json >answer.txt) || status=$?
  diff examples/output/change-a-pool.txt "$work/example/answer.txt"
  [ "$status" = 3 ] || { echo "The plugin in $1 exited with $status." >&2 && exit 1; }
  echo "The plugin in $1 checks a plan."
}
kubectl=$PWD/.tools/bin/kubectl
cp -R examples/change-a-pool "$work/example"

archive=dist/kubectl-aiinfra_${prefix##*_}_$platform.tar.gz
grep -q "sha256: $(shasum -a 256 "$archive" | cut -d ' ' -f 1)" dist/krew/aiinfra.yaml
mkdir "$work/plugin"
tar -xzf "$archive" -C "$work/plugin"
check_plan "$work/plugin"

git clone --quiet "file://$PWD" "$work/clone"
make --no-print-directory -C "$work/clone" install PLUGINS="$work/plugins" >/dev/null
check_plan "$work/clone/bin"
