list "aiinfra_resource_spec" "all" {
  provider = aiinfra
  limit    = 1000
}
