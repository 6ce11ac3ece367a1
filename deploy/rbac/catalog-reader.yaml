# Planning against a catalog in this cluster, with no right to change it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aiinfra-catalog-reader
rules:
  - apiGroups: [aiinfra.internal]
    resources: [catalogs]
    verbs: [get]
  - apiGroups: [aiinfra.internal]
    resources: [specmetrics, resourcespecs]
    verbs: [list]
