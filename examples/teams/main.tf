terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name     = "prod"
    snapshot = "cluster.yaml"
  }
}

resource "aiinfra_catalog" "gpu" {
  metrics = { a100 = { k8s_key = "nvidia.com/gpu" } }
  specs = {
    a100-1x = { cpu = 15, memory = "120Gi", accelerator = "a100" }
    a100-8x = { cpu = 120, memory = "960Gi", accelerator = "a100", accelerator_count = 8 }
  }
  clusters = {
    prod = {
      namespaces  = ["research", "product"]
      kueue_queue = "gpu"
      # overrides = { a100-8x = { namespaces = ["research"] } }
    }
  }
}
