# A made-up cluster, cut down to what the check reads.
---
apiVersion: v1
kind: Node
metadata:
  name: a100-1
  labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
status:
  allocatable: {cpu: 126, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-a100-1, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: a100-1, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: a100-2
  labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
status:
  allocatable: {cpu: 126, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-a100-2, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: a100-2, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: a100-3
  labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
status:
  allocatable: {cpu: 126, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-a100-3, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: a100-3, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: h100-1
  labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
status:
  allocatable: {cpu: 190, memory: 1900Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-h100-1, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: h100-1, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: h100-2
  labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
status:
  allocatable: {cpu: 190, memory: 1900Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-h100-2, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: h100-2, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: l4-1
  labels: {nvidia.com/gpu.product: NVIDIA-L4}
status:
  allocatable: {cpu: 46, memory: 180Gi, nvidia.com/gpu: 4, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-l4-1, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: l4-1, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: l4-2
  labels: {nvidia.com/gpu.product: NVIDIA-L4}
status:
  allocatable: {cpu: 46, memory: 180Gi, nvidia.com/gpu: 4, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-l4-2, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: l4-2, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: research}
---
apiVersion: v1
kind: Pod
metadata: {name: train-0, namespace: research, labels: {aiinfra.internal/spec: a100-8x}}
spec: {nodeName: a100-1, containers: [{name: main, resources: {requests: {cpu: 120, memory: 960Gi, nvidia.com/gpu: 8}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: train-1, namespace: research, labels: {aiinfra.internal/spec: a100-8x}}
spec: {nodeName: a100-2, containers: [{name: main, resources: {requests: {cpu: 120, memory: 960Gi, nvidia.com/gpu: 8}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: tune, namespace: research, labels: {aiinfra.internal/spec: a100-4x}}
spec: {nodeName: a100-3, containers: [{name: main, resources: {requests: {cpu: 60, memory: 480Gi, nvidia.com/gpu: 4}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: train-2, namespace: research, labels: {aiinfra.internal/spec: a100-8x}}
spec: {nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}, containers: [{name: main, resources: {requests: {cpu: 120, memory: 960Gi, nvidia.com/gpu: 8}}}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: system-node-critical}
value: 2000001000
