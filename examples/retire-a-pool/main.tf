terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name          = "prod"
    snapshot      = "cluster.yaml"
    exclude_nodes = "pool=old"
  }
}

data "aiinfra_catalog_report" "without_the_pool" {
  # Leave this out to check the catalog that is stored.
  catalog = {
    metrics = { gpu = { k8s_key = "nvidia.com/gpu" } }
    specs = {
      gpu-1x = { cpu = 15, memory = "120Gi", accelerator = "gpu" }
      gpu-8x = { cpu = 120, memory = "960Gi", accelerator = "gpu", accelerator_count = 8 }
    }
    clusters = { prod = {} }
  }
}

output "what_breaks" {
  value = { for row in data.aiinfra_catalog_report.without_the_pool.rows : row.spec => row.fix if row.status != "fits" }
}
