# Two nodes of 8 cards. Small servers sit on both, so a job of 8 cards waits while 13 are free.
apiVersion: v1
kind: Namespace
metadata: { name: research }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: system-node-critical }
value: 2000001000
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: embed, namespace: research }
spec: { maxUnavailable: 1, selector: { matchLabels: { app: embed } } }
status: { disruptionsAllowed: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2 }
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: { kubernetes.io/hostname: gpu-1 }
status:
  allocatable: { cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: { kubernetes.io/hostname: gpu-2 }
status:
  allocatable: { cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Pod
metadata:
  name: embed-5d8f7-1
  namespace: research
  labels: { app: embed, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: embed-5d8f7, controller: true }]
spec:
  nodeName: gpu-1
  containers: [{ name: main, resources: { requests: { cpu: "4", nvidia.com/gpu: "1" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: embed-5d8f7-2
  namespace: research
  labels: { app: embed, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: embed-5d8f7, controller: true }]
spec:
  nodeName: gpu-1
  containers: [{ name: main, resources: { requests: { cpu: "4", nvidia.com/gpu: "1" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: embed-5d8f7-3
  namespace: research
  labels: { app: embed, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: embed-5d8f7, controller: true }]
spec:
  nodeName: gpu-2
  containers: [{ name: main, resources: { requests: { cpu: "4", nvidia.com/gpu: "1" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: train-0
  namespace: research
  ownerReferences: [{ apiVersion: batch/v1, kind: Job, name: train, controller: true }]
spec:
  restartPolicy: Never
  containers: [{ name: main, resources: { requests: { cpu: "64", nvidia.com/gpu: "8" } } }]
status: { phase: Pending }
