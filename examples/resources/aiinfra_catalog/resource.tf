resource "aiinfra_catalog" "gpu" {
  metrics = { gpu = { k8s_key = "nvidia.com/gpu" } }
  specs = {
    gpu-1x = { cpu = 15, memory = "120Gi", accelerator = "gpu" }
    gpu-8x = { cpu = 122, memory = "975Gi", accelerator = "gpu", accelerator_count = 8 }
  }
  clusters = {
    prod = { namespaces = ["default"] }
    lab  = { specs = ["gpu-1x"], overrides = { gpu-1x = { tolerations = ["sku=gpu"] } } }
  }
}
