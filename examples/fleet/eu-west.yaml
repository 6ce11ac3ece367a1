# A made-up cluster, cut down to what the check reads.
---
apiVersion: v1
kind: Node
metadata:
  name: a100-1
  labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
status:
  allocatable: {cpu: 110, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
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
  allocatable: {cpu: 110, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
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
  allocatable: {cpu: 110, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-a100-3, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: a100-3, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: a100-4
  labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
status:
  allocatable: {cpu: 110, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-a100-4, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: a100-4, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: h100-1
  labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
spec: {unschedulable: true}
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
kind: Node
metadata:
  name: l4-3
  labels: {nvidia.com/gpu.product: NVIDIA-L4}
status:
  allocatable: {cpu: 46, memory: 180Gi, nvidia.com/gpu: 4, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-l4-3, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: l4-3, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
