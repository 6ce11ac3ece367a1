import {
  to       = aiinfra_cluster_association.prod
  identity = { cluster = "prod", spec = "a100-1x" }
}
