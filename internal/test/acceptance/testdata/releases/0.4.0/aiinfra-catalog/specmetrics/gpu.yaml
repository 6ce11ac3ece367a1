apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: gpu
spec:
  createdBy: aazo2wyvnxnlixjr7gxabz5qlt
  k8sKey: nvidia.com/gpu
