data "aiinfra_spec_fit" "eighth" {
  cluster = "prod"
  spec    = { cpu = 16, memory = "128Gi", accelerator = { k8s_key = "nvidia.com/gpu" } }
}

output "advice" {
  value = join("\n", data.aiinfra_spec_fit.eighth.reasons)
}
