apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: full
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
  cpu: 16 vCPU
  description: |-
    Two
    lines
  displayName: 两张卡
  enabled: false
  ephemeralStorage: 10G
  extraResources:
    rdma/hca: "1"
  memory: 128 GiB
  nodeSelector:
    zone: a
  scenarios:
  - inference
  - training
  sharedMemory: 1024Mi
  tolerations:
  - sku=gpu:NoSchedule
  - spot
