apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-29T08:13:51Z"
  name: "off"
spec:
  associations:
    live:
      accepted:
        cpu: "1"
        enabled: false
        name: "off"
      createdBy: wezkge2mt5ssqepewmnajomnlp
      kueueQueue: gpu
      minInstances: 1
      namespaces:
      - default
      onMismatch: warn
  cpu: "1"
  createdBy: wezkge2mt5ssqepewmnajomnlp
  enabled: false
