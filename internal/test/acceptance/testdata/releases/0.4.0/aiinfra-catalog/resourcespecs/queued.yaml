apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: queued
spec:
  associations:
    live:
      accepted:
        cpu: "1"
        enabled: false
        name: queued
      kaiQueue: research
      minInstances: 1
      onMismatch: warn
  cpu: "1"
  enabled: false
