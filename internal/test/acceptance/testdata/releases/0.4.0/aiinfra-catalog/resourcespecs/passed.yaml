apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T09:39:38Z"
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
      createdBy: aazo2wyvnxnlixjr7gxabz5qlt
      minInstances: 1
      namespaces:
      - default
      onMismatch: error
  cpu: "16"
  createdBy: aazo2wyvnxnlixjr7gxabz5qlt
  enabled: true
  memory: 128Gi
