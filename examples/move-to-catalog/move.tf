removed {
  from = aiinfra_cluster_association.prod
  lifecycle { destroy = false }
}

removed {
  from = aiinfra_resource_spec.a100_1x
  lifecycle { destroy = false }
}

removed {
  from = aiinfra_spec_metric.a100
  lifecycle { destroy = false }
}

import {
  to = aiinfra_catalog.moved
  id = "a100-80g,a100-1x" # its metrics and specs
}

resource "aiinfra_catalog" "moved" {
  metrics = {
    a100-80g = { k8s_key = "nvidia.com/gpu", selector_key = "nvidia.com/gpu.product", selector_values = ["NVIDIA-A100-SXM4-80GB"], vendor = "NVIDIA" }
  }
  specs = {
    a100-1x = { cpu = 15, memory = "120Gi", shared_memory = "16Gi", accelerator = "a100-80g", scenarios = ["training"] }
  }
  clusters = { prod = { min_instances = 8, tolerations = ["sku=gpu:NoSchedule"] } }
}
