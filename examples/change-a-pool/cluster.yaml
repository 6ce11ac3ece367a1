# An EKS cluster: four p4d.24xlarge nodes, of which llm fills three and embed uses two cards of the fourth.
apiVersion: v1
kind: Namespace
metadata: { name: serving }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: system-node-critical }
value: 2000001000
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: llm, namespace: serving }
spec: { maxUnavailable: 1, selector: { matchLabels: { app: llm } } }
status: { disruptionsAllowed: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2 }
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: { kubernetes.io/hostname: gpu-1, topology.kubernetes.io/zone: us-east-1a, eks.amazonaws.com/nodegroup: gpu, node.kubernetes.io/instance-type: p4d.24xlarge }
status:
  allocatable: { cpu: 95690m, memory: 1120Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: { kubernetes.io/hostname: gpu-2, topology.kubernetes.io/zone: us-east-1a, eks.amazonaws.com/nodegroup: gpu, node.kubernetes.io/instance-type: p4d.24xlarge }
status:
  allocatable: { cpu: 95690m, memory: 1120Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-3
  labels: { kubernetes.io/hostname: gpu-3, topology.kubernetes.io/zone: us-east-1b, eks.amazonaws.com/nodegroup: gpu, node.kubernetes.io/instance-type: p4d.24xlarge }
status:
  allocatable: { cpu: 95690m, memory: 1120Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-4
  labels: { kubernetes.io/hostname: gpu-4, topology.kubernetes.io/zone: us-east-1b, eks.amazonaws.com/nodegroup: gpu, node.kubernetes.io/instance-type: p4d.24xlarge }
status:
  allocatable: { cpu: 95690m, memory: 1120Gi, pods: "110", nvidia.com/gpu: "8" }
  conditions: [{ type: Ready, status: "True" }]
---
apiVersion: v1
kind: Pod
metadata:
  name: llm-5d8f7-1
  namespace: serving
  labels: { app: llm, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: llm-5d8f7, controller: true }]
spec:
  nodeName: gpu-1
  containers: [{ name: main, resources: { requests: { cpu: "32", memory: 160Gi, nvidia.com/gpu: "8" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: llm-5d8f7-2
  namespace: serving
  labels: { app: llm, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: llm-5d8f7, controller: true }]
spec:
  nodeName: gpu-2
  containers: [{ name: main, resources: { requests: { cpu: "32", memory: 160Gi, nvidia.com/gpu: "8" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: llm-5d8f7-3
  namespace: serving
  labels: { app: llm, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: llm-5d8f7, controller: true }]
spec:
  nodeName: gpu-3
  containers: [{ name: main, resources: { requests: { cpu: "32", memory: 160Gi, nvidia.com/gpu: "8" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: embed-5d8f7-1
  namespace: serving
  labels: { app: embed, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: embed-5d8f7, controller: true }]
spec:
  nodeName: gpu-4
  containers: [{ name: main, resources: { requests: { cpu: "4", memory: 16Gi, nvidia.com/gpu: "1" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: embed-5d8f7-2
  namespace: serving
  labels: { app: embed, pod-template-hash: 5d8f7 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: embed-5d8f7, controller: true }]
spec:
  nodeName: gpu-4
  containers: [{ name: main, resources: { requests: { cpu: "4", memory: 16Gi, nvidia.com/gpu: "1" } } }]
status: { phase: Running, conditions: [{ type: Ready, status: "True" }] }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: nvidia-device-plugin, namespace: kube-system }
spec:
  selector: { matchLabels: { app: nvidia-device-plugin } }
  template:
    metadata: { labels: { app: nvidia-device-plugin } }
    spec:
      containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
---
apiVersion: v1
kind: Pod
metadata:
  name: nvidia-device-plugin-1
  namespace: kube-system
  labels: { app: nvidia-device-plugin }
  ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: nvidia-device-plugin, controller: true }]
spec:
  nodeName: gpu-1
  containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
status: { phase: Running }
---
apiVersion: v1
kind: Pod
metadata:
  name: nvidia-device-plugin-2
  namespace: kube-system
  labels: { app: nvidia-device-plugin }
  ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: nvidia-device-plugin, controller: true }]
spec:
  nodeName: gpu-2
  containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
status: { phase: Running }
---
apiVersion: v1
kind: Pod
metadata:
  name: nvidia-device-plugin-3
  namespace: kube-system
  labels: { app: nvidia-device-plugin }
  ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: nvidia-device-plugin, controller: true }]
spec:
  nodeName: gpu-3
  containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
status: { phase: Running }
---
apiVersion: v1
kind: Pod
metadata:
  name: nvidia-device-plugin-4
  namespace: kube-system
  labels: { app: nvidia-device-plugin }
  ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: nvidia-device-plugin, controller: true }]
spec:
  nodeName: gpu-4
  containers: [{ name: main, resources: { requests: { cpu: 100m, memory: 128Mi } } }]
status: { phase: Running }
