apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: gpu
spec:
  k8sKey: nvidia.com/gpu
