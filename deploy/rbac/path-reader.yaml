# With aiinfra-reader: the rest of a job's path. Namespaces, queues, DRA devices and pools at zero.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aiinfra-path-reader
rules:
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, resourceclaims, devicetaintrules]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, limitranges]
    verbs: [list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list]
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues, clusterqueues, resourceflavors, cohorts]
    verbs: [list]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [list]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
