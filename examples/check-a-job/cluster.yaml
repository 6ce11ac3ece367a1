# Two nodes with cards, one without, and one running pod.
apiVersion: v1
kind: Namespace
metadata: { name: default }
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: { kubernetes.io/hostname: gpu-1, pool: gpu }
status:
  allocatable: { cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: { kubernetes.io/hostname: gpu-2, pool: gpu }
status:
  allocatable: { cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Node
metadata:
  name: cpu-1
  labels: { kubernetes.io/hostname: cpu-1, pool: cpu }
status:
  allocatable: { cpu: "32", memory: 128Gi, pods: "110" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Pod
metadata: { name: dashboard, namespace: default }
spec:
  nodeName: cpu-1
  containers: [{ name: main, resources: { requests: { cpu: "1", memory: 1Gi } } }]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: system-node-critical}
value: 2000001000
