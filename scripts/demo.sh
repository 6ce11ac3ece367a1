#!/usr/bin/env bash
# Runs some of the examples in a scratch folder, and fails unless each step gives what it announces.
# Usage: demo.sh TERRAFORM MIRROR, where MIRROR is a filesystem mirror that holds the provider.
set -euo pipefail
terraform=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
examples=$(dirname "$0")/../examples
cp "$examples"/{demo/*.{tf,json},check-a-job/*} "$work"
cp "$examples/change-a-pool/cluster.yaml" "$work/eks.yaml"
cp "$examples/change-a-pool/plan.json" "$work/eks-plan.json"
printf 'provider_installation {\n  filesystem_mirror { path = "%s" }\n}\n' "$2" >"$work/cli.tfrc"
export TF_CLI_CONFIG_FILE=$work/cli.tfrc CHECKPOINT_DISABLE=1 TF_IN_AUTOMATION=1
unset AIINFRA_STRICT AIINFRA_FAIL_ON
cd "$work"
"$terraform" init -no-color >init.log 2>&1 || { cat init.log; exit 1; }
aiinfra=$(find -L .terraform -type f -name 'terraform-provider-aiinfra*')

# step TITLE STATUS EXPECTED... -- ARGUMENTS...
step() {
  local title=$1 wanted=$2 expected=() status=0
  shift 2
  while [ "$1" != -- ]; do expected+=("$1") && shift; done
  shift
  printf '\n== %s\n\n$ terraform %s\n\n' "$title" "$*"
  "$terraform" "$@" -no-color >step.log 2>&1 || status=$?
  # The listing of each resource is left out.
  sed -nE '/^(Warning|Error|Apply complete|No changes|Outputs)/,$p' step.log | cat -s
  for text in "${expected[@]}"; do
    tr -s ' \n' ' ' <step.log | grep -qF "$text" || status="no \"$text\""
  done
  [ "$status" = "$wanted" ] || { printf '\nThe demo failed: got %s. In full:\n' "$status" && cat step.log && exit 1; } >&2
}

# check TITLE STATUS EXPECTED ARGUMENTS...
check() {
  local title=$1 wanted=$2 expected=$3 status=0
  shift 3
  printf '\n== %s\n\n$ kubectl aiinfra check %s\n\n' "$title" "$*"
  "$aiinfra" check "$@" | tee step.log || status=$?
  grep -qF "$expected" step.log || status="no \"$expected\""
  [ "$status" = "$wanted" ] || { echo "The demo failed: got $status." >&2 && exit 1; }
}

check "1. A Terraform plan gives a node pool smaller machines, and is caught" 3 \
  'leaves 1 workload without a node' --snapshot eks.yaml --plan eks-plan.json
check "2. Each pod of a Ray job fits, but its head can take a worker's node" 3 'order_dependent:' --snapshot cluster.yaml -f ray.yaml
sed -i.before 's/# nodeSelector/nodeSelector/' ray.yaml
check "3. With nodeSelector: { pool: cpu } on the head, it passes" 0 'fits:' --snapshot cluster.yaml -f ray.yaml

step "4. As a spec, the whole node as it is advertised, 128 cores, 1024Gi and 8 cards, is refused" 1 \
  'cpu = 122 and memory = "975Gi" fit both nodes' -- plan -var 'a100_8x={cpu=128,memory="1024Gi"}'
step "5. An eighth of it, 16 cores, 128Gi and 1 card, passes but leaves a card idle on each node" 0 \
  'Only 14 of 16 cards' 'cpu = 15 and memory = "121Gi"' -- plan -var 'a100_1x={cpu=16,memory="128Gi"}'
step "6. The corrected catalog applies" 0 '1 added' -- apply -auto-approve
step "   ... and a second plan is empty" 0 'No changes' -- plan -detailed-exitcode
step "7. An experiment plan of 90 cores, 8 cards and 500 GB is placed on the pool" 0 \
  'runnable_now = true' 'a100-8x' -- apply -auto-approve -var plan_id=189

printf '\n== 8. Every spec on every cluster\n\n$ kubectl aiinfra report --aihc-snapshot pool.json\n\n'
"$aiinfra" report --aihc-snapshot pool.json --fail-on no_fit,degraded,unverified
