import {
  to = aiinfra_resource_spec.a100_1x
  id = "a100-1x"
}
