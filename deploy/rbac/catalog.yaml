# Keeping the catalog in this cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aiinfra-catalog
rules:
  - apiGroups: [aiinfra.internal]
    resources: [catalogs]
    verbs: [get, create]
  - apiGroups: [aiinfra.internal]
    resources: [specmetrics, resourcespecs]
    verbs: [get, list, create, update, delete]
