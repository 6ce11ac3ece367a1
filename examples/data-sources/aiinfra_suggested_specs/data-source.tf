data "aiinfra_suggested_specs" "prod" {
  cluster            = "prod"
  accelerator_counts = [1, 8]
}

output "sizes" {
  value = values(data.aiinfra_suggested_specs.prod.specs)[*].display_name
}
