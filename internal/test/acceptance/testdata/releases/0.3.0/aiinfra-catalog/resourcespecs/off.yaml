apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-29T09:07:35Z"
  name: "off"
spec:
  associations:
    live:
      accepted:
        cpu: "1"
        enabled: false
        name: "off"
      createdBy: wlptk4j4cfp6zvk6rrwofmntap
      kueueQueue: gpu
      minInstances: 1
      namespaces:
      - default
      onMismatch: warn
  cpu: "1"
  createdBy: wlptk4j4cfp6zvk6rrwofmntap
  enabled: false
