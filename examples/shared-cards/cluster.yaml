# A made-up cluster, cut down to what the check reads.
---
apiVersion: v1
kind: Node
metadata:
  name: shared-1
  labels: {nvidia.com/gpu.product: NVIDIA-L4}
  annotations:
    hami.io/node-nvidia-register: "GPU-0,10,23034,100,NVIDIA-L4,0,true:GPU-1,10,23034,100,NVIDIA-L4,0,true:"
status:
  allocatable: {cpu: 48, memory: 180Gi, nvidia.com/gpu: 20, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: agent-shared-1, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: agent}]}
spec: {nodeName: shared-1, containers: [{name: agent, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}
