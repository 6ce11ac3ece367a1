# Node pools, quotas, DaemonSets and the like go here. The workflow cluster.yml checks each plan of this folder.
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }

  backend "kubernetes" {
    secret_suffix = "cluster"
  }
}

resource "kubernetes_manifest" "quota" {
  manifest = {
    apiVersion = "v1"
    kind       = "ResourceQuota"
    metadata   = { name = "team", namespace = "default" }
    spec       = { hard = { "requests.nvidia.com/gpu" = "16" } }
  }
}
