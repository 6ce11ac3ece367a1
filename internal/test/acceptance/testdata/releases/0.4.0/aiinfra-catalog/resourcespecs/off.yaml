apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T10:12:57Z"
  name: "off"
spec:
  associations:
    live:
      accepted:
        cpu: "1"
        enabled: false
        name: "off"
      createdBy: f7yyfrn7msyrnherktri5zk3lh
      kueueQueue: gpu
      minInstances: 1
      namespaces:
      - default
      onMismatch: warn
  cpu: "1"
  createdBy: f7yyfrn7msyrnherktri5zk3lh
  enabled: false
