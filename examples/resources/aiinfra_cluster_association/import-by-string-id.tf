import {
  to = aiinfra_cluster_association.prod
  id = "prod/a100-1x"
}
