import {
  to       = aiinfra_resource_spec.a100_1x
  identity = { name = "a100-1x" }
}
