data "aiinfra_workload_fit" "launch" {
  cluster = "prod"
  workloads = {
    train     = { manifest = file("train.yaml") }
    notebooks = { spec = "a100-1x", count = 4 }
  }

  lifecycle {
    postcondition {
      condition     = self.status == "fits"
      error_message = join("\n\n", self.reasons)
    }
  }
}
