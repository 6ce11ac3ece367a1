terraform import aiinfra_cluster_association.prod prod/a100-1x
