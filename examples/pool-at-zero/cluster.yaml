# A made-up cluster, cut down to what the check reads.
---
apiVersion: v1
kind: Node
metadata:
  name: system-1
  labels: {karpenter.sh/nodepool: system}
status:
  allocatable: {cpu: 8, memory: 30Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-system-1, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: system-1, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: kube-system}
spec: {template: {spec: {tolerations: [{operator: Exists}], containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: h100}
spec:
  limits: {nvidia.com/gpu: 16}
  template: {spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: system-node-critical}
value: 2000001000
