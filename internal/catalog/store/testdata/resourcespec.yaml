apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-01-02T03:04:05Z"
  name: a
spec:
  accelerator:
    k8sKey: nvidia.com/gpu
    name: a100
  associations:
    arn:aws:eks/prod:
      accepted:
        accelerator:
          k8sKey: nvidia.com/gpu
          name: a100
        cpu: "16"
        description: "no\n<&> 核\N\x7F\x92"
        displayName: "1.10"
        enabled: false
        memory: 128 GiB
        name: a
        nodeSelector:
          empty: ""
          spot: "true"
      minInstances: 2
      onMismatch: warn
      overrides:
        nodeSelector: {}
        tolerations: []
  cpu: "16"
  description: "no\n<&> 核\N\x7F\x92"
  displayName: "1.10"
  enabled: false
  memory: 128 GiB
  nodeSelector:
    empty: ""
    spot: "true"
