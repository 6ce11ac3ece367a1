resource "aiinfra_cluster_association" "prod" {
  spec          = aiinfra_resource_spec.a100_1x
  cluster       = "prod"
  min_instances = 8

  # On this cluster only, in place of the spec's own.
  tolerations = ["sku=gpu:NoSchedule"]
}
