resource "aiinfra_catalog" "gpu" {
  metrics = {
    l4   = { k8s_key = "nvidia.com/gpu", selector_key = "nvidia.com/gpu.product", selector_values = ["NVIDIA-L4"] }
    a100 = { k8s_key = "nvidia.com/gpu", selector_key = "nvidia.com/gpu.product", selector_values = ["NVIDIA-A100-SXM4-80GB"] }
    h100 = { k8s_key = "nvidia.com/gpu", selector_key = "nvidia.com/gpu.product", selector_values = ["NVIDIA-H100-80GB-HBM3"] }
  }
  specs = {
    cpu-small = { cpu = 4, memory = "16Gi" }
    cpu-large = { cpu = 32, memory = "128Gi" }
    l4-1x     = { cpu = 11, memory = "44Gi", accelerator = "l4" }
    l4-2x     = { cpu = 22, memory = "88Gi", accelerator = "l4", accelerator_count = 2 }
    l4-4x     = { cpu = 44, memory = "176Gi", accelerator = "l4", accelerator_count = 4 }
    a100-1x   = { cpu = 15, memory = "120Gi", accelerator = "a100" }
    a100-2x   = { cpu = 27, memory = "240Gi", accelerator = "a100", accelerator_count = 2 }
    a100-4x   = { cpu = 54, memory = "480Gi", accelerator = "a100", accelerator_count = 4 }
    a100-8x   = { cpu = 120, memory = "960Gi", accelerator = "a100", accelerator_count = 8 }
    h100-1x   = { cpu = 23, memory = "236Gi", accelerator = "h100" }
    h100-4x   = { cpu = 92, memory = "944Gi", accelerator = "h100", accelerator_count = 4 }
    h100-8x   = { cpu = 184, memory = "1888Gi", accelerator = "h100", accelerator_count = 8 }
  }
  clusters = {
    us-east = {}
    eu-west = { on_mismatch = "warn" }
    lab     = { specs = ["cpu-small", "l4-1x", "l4-2x", "a100-1x", "a100-2x"] }
  }
}
