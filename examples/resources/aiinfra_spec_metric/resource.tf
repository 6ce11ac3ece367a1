resource "aiinfra_spec_metric" "a100" {
  name            = "a100-80g"
  k8s_key         = "nvidia.com/gpu"
  selector_key    = "nvidia.com/gpu.product"
  selector_values = ["NVIDIA-A100-SXM4-80GB"]
  vendor          = "NVIDIA"
}
