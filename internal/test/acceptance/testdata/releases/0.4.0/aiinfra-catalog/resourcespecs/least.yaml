apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: least
spec:
  associations:
    region/saved:
      accepted:
        cpu: "1"
        enabled: true
        name: least
      minInstances: 1
      onMismatch: error
  cpu: "1"
  enabled: true
