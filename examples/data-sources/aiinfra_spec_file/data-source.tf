data "aiinfra_spec_file" "console" {
  path     = "specs.csv"
  gb_means = "Gi"
}

output "memory_by_spec" {
  value = { for name, spec in data.aiinfra_spec_file.console.specs : name => spec.memory }
}
