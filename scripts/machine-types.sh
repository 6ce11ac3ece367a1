#!/usr/bin/env bash
# Remakes the table of machine types from three public repositories, all under the Apache License 2.0.
# To use clones that you have, name them in AWS_SOURCE, GCP_SOURCE and AZURE_SOURCE.
set -euo pipefail
cd "$(dirname "$0")/.."
table=internal/cluster/rules/machine/types.csv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# show SOURCE COMMIT FILE
show() {
  if [[ -d $1 ]]; then
    git -C "$1" show "$2:$3"
    return
  fi
  git init -q "$scratch/$2"
  git -C "$scratch/$2" fetch -q --depth 1 --filter=blob:none "$1" "$2"
  git -C "$scratch/$2" show "$2:$3"
}

# A type whose accelerators a source does not count is left out, and so is unknown.
aws() {
  show "${AWS_SOURCE:-https://github.com/aws/karpenter-provider-aws}" 1d927085dd81a9df9301e613f371dac5b4d16bfe \
    website/content/en/preview/reference/instance-types.md | awk -F'|' '
    function flush() {
      if (type != "" && (model == "" || key != "")) print "eks," type "," cpu "," memory "," arch "," pods "," cards "," key "," model
      type = cards = key = model = ""
    }
    /^### / { flush(); type = $0; gsub(/^### |`/, "", type) }
    $2 == "karpenter.k8s.aws/instance-cpu" { cpu = $3 }
    $2 == "karpenter.k8s.aws/instance-memory" { memory = $3 }
    $2 ~ /instance-(gpu|accelerator)-name$/ { model = $3 }
    $2 == "kubernetes.io/arch" { arch = $3 }
    $2 == "pods" { pods = $3 }
    $2 ~ /^(nvidia.com\/gpu|amd.com\/gpu|aws.amazon.com\/neuron|habana.ai\/gaudi)$/ { key = $2; cards = $3 }
    END { flush() }'
}

# The source has no cards. Google's names give their number, but for the series G2 and G4.
gcp() {
  show "${GCP_SOURCE:-https://github.com/Cyclenerd/google-cloud-pricing-cost-calculator}" dac31281f2a4575f0a8bff20ac04fc71a5ff2190 \
    tools/machinetypes.csv | awk -F';' '
    BEGIN {
      n = split("a2-highgpu=nvidia-tesla-a100 a2-megagpu=nvidia-tesla-a100 a2-ultragpu=nvidia-a100-80gb a3-highgpu=nvidia-h100-80gb " \
        "a3-edgegpu=nvidia-h100-80gb a3-megagpu=nvidia-h100-mega-80gb a3-ultragpu=nvidia-h200-141gb a4-highgpu=nvidia-b200 " \
        "a4x-highgpu=nvidia-gb200 g2-standard=nvidia-l4 g4-standard=nvidia-rtx-pro-6000", pairs, " ")
      for (i = 1; i <= n; i++) { split(pairs[i], pair, "="); models[pair[1]] = pair[2] }
    }
    $2 ~ /^[0-9]+$/ && $3 == "False" {
      split($1, part, "-")
      model = models[part[1] "-" part[2]]
      cards = part[3] + 0
      if (part[1] == "g2") cards = (cards % 24 == 0) ? cards / 12 : 1
      if (part[1] == "g4") cards = int(cards / 48)
      arch = (part[1] ~ /^(t2a|c4a|n4a|a4x)$/) ? "arm64" : "amd64"
      row = "gke," $1 "," $2 "," int($4 * 1024) "," arch ",,"
      if (model != "" && cards > 0) print row cards ",nvidia.com/gpu," model
      else if (part[1] !~ /^(a[0-9]|g[0-9]|ct|tpu)/) print row ",,"
    }'
}

# The source counts FPGAs as cards, and some cards as none, so the N series is matched by name.
azure() {
  show "${AZURE_SOURCE:-https://github.com/kubernetes/autoscaler}" 55c37cd5eb550756c5ccc5a89e9068d77797e575 \
    cluster-autoscaler/cloudprovider/azure/azure_instance_types.go | awk '
    { value = $2; gsub(/[",]/, "", value) }
    $1 == "InstanceType:" { type = value }
    $1 == "VCPU:" { cpu = value }
    $1 == "MemoryMb:" { memory = value }
    $1 == "GPU:" { cards = value }
    $1 == "Architecture:" {
      key = "nvidia.com/gpu"
      model = ""
      if (type ~ /_NC[0-9]+r?s_v3$/) model = "v100"
      else if (type ~ /_ND96asr_v4$/) model = "a100"
      else if (type ~ /_NV(36|72)adm?s_A10_v5$/) model = "a10"
      else if (match(type, /_(T4|A100|H100|H200|MI300X)_/)) model = tolower(substr(type, RSTART + 1, RLENGTH - 2))
      if (model == "mi300x") { key = "amd.com/gpu"; cards = 8 }
      # Sources give this one 1,800 or 1,900 GiB.
      if (type == "Standard_ND96amsr_A100_v4") memory = 1800 * 1024
      row = "aks," type "," cpu "," memory "," value ",,"
      if (model != "" && cards > 0) print row cards "," key "," model
      else if (type !~ /_N/ && cards == 0) print row ",,"
    }'
}

{
  echo "platform,type,vcpus,memory_mib,arch,pods,cards,card_key,card_model"
  { aws; gcp; azure; } | LC_ALL=C sort -u
} > "$scratch/types.csv"
mv "$scratch/types.csv" "$table"
