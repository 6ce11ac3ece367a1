apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: gpu
spec:
  createdBy: wezkge2mt5ssqepewmnajomnlp
  k8sKey: nvidia.com/gpu
