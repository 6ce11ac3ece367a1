apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: passed
spec:
  accelerator:
    description: "on"
    deviceMemory: 80Gi
    k8sKey: nvidia.com/gpu
    maxPerPod: 8
    model: A100
    name: a100
    selectorKey: nvidia.com/gpu.product
    selectorValues:
    - NVIDIA-A100
    - NVIDIA-A800
    vendor: NVIDIA
  acceleratorCount: 2
  associations:
    live:
      accepted:
        accelerator:
          description: "on"
          deviceMemory: 80Gi
          k8sKey: nvidia.com/gpu
          maxPerPod: 8
          model: A100
          name: a100
          selectorKey: nvidia.com/gpu.product
          selectorValues:
          - NVIDIA-A100
          - NVIDIA-A800
          vendor: NVIDIA
        acceleratorCount: 2
        cpu: "16"
        enabled: true
        memory: 128Gi
        name: passed
      createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
      minInstances: 1
      namespaces:
      - default
      onMismatch: error
  cpu: "16"
  createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
  enabled: true
  memory: 128Gi
