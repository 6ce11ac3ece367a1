apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: gpu
spec:
  createdBy: f5cxnrgew6ncy4opohknukngdz
  k8sKey: nvidia.com/gpu
