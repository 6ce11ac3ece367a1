terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name        = "live"
    config_path = "kubeconfig"
    planned = [yamlencode({
      apiVersion = "v1", kind = "ResourceQuota", metadata = { name = "most", namespace = "default" }
      spec       = { hard = { pods = "100" } }
    })]
  }
  cluster {
    name     = "region/saved"
    snapshot = "snapshot.json"
  }
  cluster {
    name = "planned"
    node_pool {
      name        = "a100"
      labels      = { "nvidia.com/gpu.product" = "NVIDIA-A100" }
      taints      = ["sku=gpu:NoSchedule"]
      allocatable = { cpu = 64, memory = "512Gi", "nvidia.com/gpu" = 8 }
      max_nodes   = 2
    }
    node_pool {
      name     = "h100"
      platform = "eks"
      capacity = { cpu = 192, memory = "2048Gi", "nvidia.com/gpu" = 8 }
    }
    card_keys = ["example.com/npu"]
  }
}

resource "aiinfra_spec_metric" "a100" {
  name            = "a100"
  k8s_key         = "nvidia.com/gpu"
  selector_key    = "nvidia.com/gpu.product"
  selector_values = ["NVIDIA-A100", "NVIDIA-A800"]
  max_per_pod     = 8
  vendor          = "NVIDIA"
  model           = "A100"
  device_memory   = "80Gi"
  description     = "on"
}

resource "aiinfra_resource_spec" "full" {
  name              = "full"
  display_name      = "两张卡"
  description       = "Two\nlines"
  cpu               = "16 vCPU"
  memory            = "128 GiB"
  ephemeral_storage = "10G"
  shared_memory     = "1024Mi"
  accelerator       = aiinfra_spec_metric.a100
  accelerator_count = 2
  extra_resources   = { "rdma/hca" = 1 }
  node_selector     = { zone = "a" }
  tolerations       = ["sku=gpu:NoSchedule", "spot"]
  scenarios         = ["training", "inference"]
  enabled           = false
}

resource "aiinfra_resource_spec" "least" {
  name = "least"
  cpu  = 1
}

resource "aiinfra_cluster_association" "saved" {
  spec    = aiinfra_resource_spec.least
  cluster = "region/saved"
}

resource "aiinfra_resource_spec" "card" {
  name          = "card"
  cpu           = 8
  memory        = "64Gi"
  shared_memory = "8Gi"
  accelerator   = aiinfra_spec_metric.a100
}

resource "aiinfra_cluster_association" "live" {
  spec            = aiinfra_resource_spec.card
  cluster         = "live"
  min_instances   = 2
  on_mismatch     = "warn"
  accelerator     = aiinfra_spec_metric.a100
  extra_resources = {}
  node_selector   = { zone = "a" }
  tolerations     = ["sku=gpu:NoSchedule", "spot"]
}

resource "aiinfra_resource_spec" "limited" {
  name           = "limited"
  cpu            = 1.1 + 2.2
  memory         = "8Gi"
  cpu_limit      = "none"
  memory_limit   = "16Gi"
  runtime_class  = "sandbox"
  priority_class = "system-cluster-critical"
  scheduler_name = "other"
}

resource "aiinfra_cluster_association" "scoped" {
  spec          = aiinfra_resource_spec.limited
  cluster       = "live"
  namespaces    = ["default"]
  topology_key  = "zone"
  runtime_class = ""
}

resource "aiinfra_catalog" "whole" {
  metrics = { gpu = { k8s_key = "nvidia.com/gpu" } }
  specs = {
    one    = { cpu = 8, memory = "64Gi", accelerator = "gpu" }
    passed = { cpu = 16, memory = "128Gi", accelerator = aiinfra_spec_metric.a100, accelerator_count = 2 }
    off    = { cpu = 1, enabled = false }
  }
  clusters = {
    live    = { namespaces = ["default"], overrides = { off = { kueue_queue = "gpu", on_mismatch = "warn" } } }
    planned = { specs = ["one"], tolerations = ["sku=gpu"] }
  }
}

resource "aiinfra_resource_spec" "queued" {
  name    = "queued"
  cpu     = 1
  enabled = false
}

resource "aiinfra_cluster_association" "queued" {
  spec        = aiinfra_resource_spec.queued
  cluster     = "live"
  kai_queue   = "research"
  on_mismatch = "warn"
}
