data "aiinfra_resource_spec" "original" {
  name = "a100-1x"
}

# Create from this: the same card, at twice the size.
resource "aiinfra_resource_spec" "a100_2x" {
  name              = "a100-2x"
  cpu               = 2 * provider::aiinfra::quantity(data.aiinfra_resource_spec.original.cpu)
  memory            = 2 * provider::aiinfra::quantity(data.aiinfra_resource_spec.original.memory)
  accelerator       = data.aiinfra_resource_spec.original.accelerator
  accelerator_count = 2 * data.aiinfra_resource_spec.original.accelerator_count
}
