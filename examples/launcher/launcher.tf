locals {
  settings = jsondecode(aiinfra_cluster_association.prod.pod_settings_json)
}

# A chart laid out as `helm create` does takes the settings as they are:
#   values = [aiinfra_cluster_association.prod.pod_settings_json]

# terraform output -raw job | kubectl apply -f -, or give it to kubernetes_manifest.
output "job" {
  value = yamlencode({
    apiVersion = "batch/v1"
    kind       = "Job"
    metadata   = { name = "train", namespace = "default" }
    spec = { template = { spec = {
      restartPolicy = "Never"
      nodeSelector  = local.settings.nodeSelector
      affinity      = local.settings.affinity
      tolerations   = local.settings.tolerations
      volumes       = local.settings.volumes
      containers = [{
        name         = "train"
        image        = "my-training-image"
        resources    = local.settings.resources
        volumeMounts = local.settings.volumeMounts
      }]
    } } }
  })
}
