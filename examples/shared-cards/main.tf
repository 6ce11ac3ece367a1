terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name     = "lab"
    snapshot = "cluster.yaml"
  }
}

resource "aiinfra_catalog" "gpu" {
  metrics = { l4 = { k8s_key = "nvidia.com/gpu" } }
  specs = {
    l4-quarter = { cpu = 2, memory = "8Gi", accelerator = "l4", extra_resources = { "nvidia.com/gpumem" = 5700 } }
    l4-whole   = { cpu = 16, memory = "64Gi", accelerator = "l4" }
    l4-4x      = { cpu = 32, memory = "128Gi", accelerator = "l4", accelerator_count = 4 }
  }
  clusters = { lab = { on_mismatch = "warn" } }
}
