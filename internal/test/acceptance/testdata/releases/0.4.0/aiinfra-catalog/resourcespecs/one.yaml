apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: one
spec:
  accelerator:
    k8sKey: nvidia.com/gpu
    name: gpu
  acceleratorCount: 1
  associations:
    live:
      accepted:
        accelerator:
          k8sKey: nvidia.com/gpu
          name: gpu
        acceleratorCount: 1
        cpu: "8"
        enabled: true
        memory: 64Gi
        name: one
      createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
      minInstances: 1
      namespaces:
      - default
      onMismatch: error
    planned:
      accepted:
        accelerator:
          k8sKey: nvidia.com/gpu
          name: gpu
        acceleratorCount: 1
        cpu: "8"
        enabled: true
        memory: 64Gi
        name: one
      createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
      minInstances: 1
      onMismatch: error
      overrides:
        tolerations:
        - sku=gpu
  cpu: "8"
  createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
  enabled: true
  memory: 64Gi
