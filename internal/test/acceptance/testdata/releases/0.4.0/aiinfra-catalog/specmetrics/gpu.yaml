apiVersion: aiinfra.internal/v1
kind: SpecMetric
metadata:
  name: gpu
spec:
  createdBy: f7yyfrn7msyrnherktri5zk3lh
  k8sKey: nvidia.com/gpu
