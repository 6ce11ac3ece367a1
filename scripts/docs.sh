#!/usr/bin/env bash
# "generate" rewrites docs/. "check" fails where docs/ is stale or invalid.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$root"
scripts/tools.sh terraform
make --no-print-directory install PLUGINS="$work/mirror" >/dev/null
go build -C tools -o "$root/.tools/bin/tfplugindocs" github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs

# tfplugindocs would download a Terraform of its own to get the schema, and finds a provider only by its short name.
cp examples/provider/provider.tf "$work"
printf 'provider_installation {\n  filesystem_mirror { path = "%s" }\n}\n' "$work/mirror" >"$work/cli.tfrc"
export TF_CLI_CONFIG_FILE=$work/cli.tfrc CHECKPOINT_DISABLE=1
.tools/bin/terraform -chdir="$work" init >/dev/null
.tools/bin/terraform -chdir="$work" providers schema -json | sed 's|terraform.local/aiinfra/aiinfra|aiinfra|' >"$work/schema.json"

mkdir "$work/provider"
cp -R examples templates "$work/provider"
options=(--provider-name aiinfra --providers-schema "$work/schema.json" --provider-dir "$work/provider")
.tools/bin/tfplugindocs generate "${options[@]}" >"$work/log" 2>&1 || { cat "$work/log" && exit 1; }
.tools/bin/tfplugindocs validate "${options[@]}" >"$work/log" 2>&1 || { cat "$work/log" && exit 1; }
if [ "$1" = generate ]; then
  rm -rf docs && cp -R "$work/provider/docs" docs
else
  diff -ru docs "$work/provider/docs" || { echo "docs/ is stale: run make docs" >&2 && exit 1; }
fi
