terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }

  # A runner keeps no files, so state is a Secret in the same cluster. KUBE_CONFIG_PATH says how to reach it.
  backend "kubernetes" {
    secret_suffix = "aiinfra"
  }
}

variable "kubeconfig" {
  type = string
}

provider "aiinfra" {
  catalog_cluster = "prod"

  cluster {
    name        = "prod"
    config_path = var.kubeconfig
  }
}

module "catalog" {
  source = "../catalog"
}

resource "aiinfra_catalog" "gpu" {
  metrics  = module.catalog.catalog.metrics
  specs    = module.catalog.catalog.specs
  clusters = module.catalog.catalog.clusters
}
