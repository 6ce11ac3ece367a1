resource "aiinfra_resource_spec" "a100_1x" {
  name          = "a100-1x"
  cpu           = 15
  memory        = "120Gi"
  shared_memory = "16Gi"
  accelerator   = aiinfra_spec_metric.a100
  scenarios     = ["training"]
}
