apiVersion: aiinfra.internal/v1
kind: ResourceSpec
metadata:
  annotations:
    aiinfra.internal/updated-at: "2026-12-31T16:43:32Z"
  name: limited
spec:
  associations:
    live:
      accepted:
        cpu: "3.3000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002"
        cpuLimit: none
        enabled: true
        memory: 8Gi
        memoryLimit: 16Gi
        name: limited
        priorityClass: system-cluster-critical
        runtimeClass: sandbox
        schedulerName: other
      minInstances: 1
      namespaces:
      - default
      onMismatch: error
      overrides:
        runtimeClass: ""
      topologyKey: zone
  cpu: "3.3000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002"
  cpuLimit: none
  enabled: true
  memory: 8Gi
  memoryLimit: 16Gi
  priorityClass: system-cluster-critical
  runtimeClass: sandbox
  schedulerName: other
