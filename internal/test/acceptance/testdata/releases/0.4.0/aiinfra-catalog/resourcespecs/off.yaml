apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: "off"
spec:
  associations:
    live:
      accepted:
        cpu: "1"
        enabled: false
        name: "off"
      createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
      kueueQueue: gpu
      minInstances: 1
      namespaces:
      - default
      onMismatch: warn
  cpu: "1"
  createdBy: kvxnjpbl4fx4wpiwcav3ztvtvt
  enabled: false
