# "a100-2x-30c-240g"
output "name" {
  value = provider::aiinfra::spec_name("A100", 2, 30, "240Gi")
}
