apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-26T10:27:28Z"
  name: "off"
spec:
  associations:
    live:
      accepted:
        cpu: "1"
        enabled: false
        name: "off"
      kueueQueue: gpu
      minInstances: 1
      namespaces:
      - default
      onMismatch: warn
  cpu: "1"
  enabled: false
