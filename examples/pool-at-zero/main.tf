terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name     = "prod"
    snapshot = "cluster.yaml"
    node_pool {
      name        = "h100"
      labels      = { "karpenter.sh/nodepool" = "h100" }
      allocatable = { cpu = "191450m", memory = "1900Gi", "nvidia.com/gpu" = 8 }
    }
  }
}

resource "aiinfra_catalog" "gpu" {
  metrics = { h100 = { k8s_key = "nvidia.com/gpu" } }
  specs = {
    h100-8x = { cpu = 190, memory = "1850Gi", accelerator = "h100", accelerator_count = 8, tolerations = ["nvidia.com/gpu"] }
  }
  clusters = { prod = { min_instances = 2 } }
}
