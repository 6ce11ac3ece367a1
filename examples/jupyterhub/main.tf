terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

provider "aiinfra" {
  cluster {
    name        = "prod"
    config_path = "~/.kube/config"
  }
}

# JupyterHub's pods name a scheduler, so HAMi leaves them alone. Give a spec of shared cards scheduler_name = "hami-scheduler".
resource "aiinfra_catalog" "notebooks" {
  metrics = { a100 = { k8s_key = "nvidia.com/gpu" } }
  specs = {
    notebook      = { display_name = "CPU only", cpu = 2, memory = "8Gi" }
    notebook-a100 = { display_name = "One A100", cpu = 15, memory = "120Gi", accelerator = "a100" }
  }
  clusters = { prod = { namespaces = ["default"] } }
}

resource "aiinfra_admission_policy" "prod" {
  cluster = "prod"
}

# Values for JupyterHub's Helm chart. A profile only names its spec, and the policy gives the pod the rest.
output "values" {
  value = yamlencode({ singleuser = { profileList = [
    for name, spec in aiinfra_catalog.notebooks.specs : {
      display_name = spec.display_name
      description  = "${spec.cpu} CPUs and ${spec.memory} of memory"
      # The second label is the chart's own. An older KubeSpawner would replace it, and not merge.
      kubespawner_override = { extra_labels = { "aiinfra.internal/spec" = name, "hub.jupyter.org/network-access-hub" = "true" } }
    } if try(spec.enabled, true)
  ] } })
}
