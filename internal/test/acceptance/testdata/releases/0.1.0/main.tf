terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name        = "live"
    config_path = "kubeconfig"
  }
  cluster {
    name     = "region/saved"
    snapshot = "snapshot.json"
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
