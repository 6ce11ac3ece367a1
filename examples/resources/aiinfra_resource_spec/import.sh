terraform import aiinfra_resource_spec.a100_1x a100-1x
