terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name     = "prod"
    snapshot = "nodes.json"
  }
}

data "aiinfra_suggested_specs" "menu" {
  cluster   = "prod"
  max_specs = 4
  demand = [
    for row in csvdecode(file("jobs.csv")) :
    { cpu = row.cpu, memory = row.memory, accelerator_count = row.gpus, count = row.jobs }
  ]
}

output "menu" {
  value = {
    specs   = values(data.aiinfra_suggested_specs.menu.specs)[*].display_name
    covered = data.aiinfra_suggested_specs.menu.covered
    padding = format("%.2f", data.aiinfra_suggested_specs.menu.padding)
  }
}
