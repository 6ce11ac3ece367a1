list "aiinfra_cluster_association" "all" {
  provider = aiinfra
  limit    = 1000
}
