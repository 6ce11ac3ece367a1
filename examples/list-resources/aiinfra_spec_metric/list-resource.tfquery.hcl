list "aiinfra_spec_metric" "all" {
  provider = aiinfra
  limit    = 1000
}
