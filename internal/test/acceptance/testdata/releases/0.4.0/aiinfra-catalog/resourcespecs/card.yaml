apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: card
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
  acceleratorCount: 1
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
        acceleratorCount: 1
        cpu: "8"
        enabled: true
        memory: 64Gi
        name: card
        sharedMemory: 8Gi
      minInstances: 2
      onMismatch: warn
      overrides:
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
        extraResources: {}
        nodeSelector:
          zone: a
        tolerations:
        - sku=gpu:NoSchedule
        - spot
  cpu: "8"
  enabled: true
  memory: 64Gi
  sharedMemory: 8Gi
