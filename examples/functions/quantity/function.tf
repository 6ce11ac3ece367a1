# 0.5
output "cores" {
  value = provider::aiinfra::quantity("500m")
}

# 137438953472
output "bytes" {
  value = provider::aiinfra::quantity("128 GiB")
}
