terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name           = "prod"
    config_path    = "~/.kube/config"
    config_context = "prod"
  }

  cluster {
    name     = "lab"
    snapshot = "lab.json"
  }

  aihc { region = "bj" }
  eflo { region = "cn-wulanchabu" }
}
