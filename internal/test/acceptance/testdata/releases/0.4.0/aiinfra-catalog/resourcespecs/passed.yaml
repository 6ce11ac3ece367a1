apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T10:12:57Z"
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
      createdBy: f7yyfrn7msyrnherktri5zk3lh
      minInstances: 1
      namespaces:
      - default
      onMismatch: error
  cpu: "16"
  createdBy: f7yyfrn7msyrnherktri5zk3lh
  enabled: true
  memory: 128Gi
