terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  dynamic "cluster" {
    for_each = ["us-east", "eu-west", "lab"]
    content {
      name     = cluster.value
      snapshot = "${cluster.value}.yaml"
    }
  }
}
