data "aiinfra_spec_metric" "a100" {
  name = "a100-80g"
}

resource "aiinfra_resource_spec" "a100_4x" {
  name              = "a100-4x"
  cpu               = 60
  memory            = "480Gi"
  accelerator       = data.aiinfra_spec_metric.a100
  accelerator_count = 4
}
