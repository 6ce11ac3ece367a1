apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: a100
spec:
  description: "on"
  deviceMemory: 80Gi
  k8sKey: nvidia.com/gpu
  maxPerPod: 8
  model: A100
  selectorKey: nvidia.com/gpu.product
  selectorValues:
  - NVIDIA-A100
  - NVIDIA-A800
  vendor: NVIDIA
