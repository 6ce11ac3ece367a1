data "aiinfra_resource_specs" "training" {
  vendor   = "NVIDIA"
  scenario = "training"
  enabled  = true
  min_cpu  = 8
}

output "clusters_by_spec" {
  value = { for spec in data.aiinfra_resource_specs.training.specs : spec.name => spec.clusters }
}

# terraform output -raw export > export.csv
output "export" {
  value = data.aiinfra_resource_specs.training.csv
}
