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
  cluster     = "prod"
  max_specs   = 4
  demand_file = "jobs.csv"
}

output "menu" {
  value = {
    specs   = values(data.aiinfra_suggested_specs.menu.specs)[*].display_name
    covered = data.aiinfra_suggested_specs.menu.covered
    padding = format("%.2f", data.aiinfra_suggested_specs.menu.padding)
  }
}
