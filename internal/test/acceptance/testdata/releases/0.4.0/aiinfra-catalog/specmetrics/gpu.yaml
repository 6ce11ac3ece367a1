apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: gpu
spec:
  createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
  k8sKey: nvidia.com/gpu
