# A made-up cluster, cut down to what the check reads.
---
apiVersion: v1
kind: Node
metadata:
  name: old-1
  labels: {pool: old}
status:
  allocatable: {cpu: 126, memory: 980Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-old-1, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: old-1, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: new-1
  labels: {pool: new}
status:
  allocatable: {cpu: 62, memory: 490Gi, nvidia.com/gpu: 4, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-new-1, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: new-1, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: new-2
  labels: {pool: new}
status:
  allocatable: {cpu: 62, memory: 490Gi, nvidia.com/gpu: 4, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-new-2, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: new-2, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
