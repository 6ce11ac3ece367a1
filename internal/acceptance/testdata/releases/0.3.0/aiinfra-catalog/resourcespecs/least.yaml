apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-29T08:13:50Z"
  name: least
spec:
  associations:
    live:
      accepted:
        cpu: "1"
        enabled: true
        name: least
      kaiQueue: research
      minInstances: 1
      onMismatch: warn
    region/saved:
      accepted:
        cpu: "1"
        enabled: true
        name: least
      minInstances: 1
      onMismatch: error
  cpu: "1"
  enabled: true
