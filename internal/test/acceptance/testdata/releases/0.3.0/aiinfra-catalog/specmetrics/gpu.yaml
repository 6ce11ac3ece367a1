apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: gpu
spec:
  createdBy: wlptk4j4cfp6zvk6rrwofmntap
  k8sKey: nvidia.com/gpu
