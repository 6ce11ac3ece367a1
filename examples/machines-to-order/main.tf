terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name = "next-year"
    node_pool {
      name        = "h200"
      labels      = { "nvidia.com/gpu.product" = "NVIDIA-H200" }
      allocatable = { cpu = 108, memory = "1980Gi", "nvidia.com/gpu" = 8 }
      max_nodes   = 6
    }
  }
}

data "aiinfra_spec_fit" "todays_size" {
  cluster = "next-year"
  spec    = { cpu = 15, memory = "120Gi", accelerator = { k8s_key = "nvidia.com/gpu" } }
}

data "aiinfra_suggested_specs" "new_sizes" {
  cluster = "next-year"
}

output "jobs_of_todays_size" {
  value = data.aiinfra_spec_fit.todays_size.max_instances_scaled
}

output "sizes_that_use_every_card" {
  value = values(data.aiinfra_suggested_specs.new_sizes.specs)[*].display_name
}
