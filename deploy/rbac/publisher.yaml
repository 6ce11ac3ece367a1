# Publishing associated specs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aiinfra-publisher
rules:
  - apiGroups: [aiinfra.internal]
    resources: [publishedspecs]
    verbs: [get, list, create, update, delete]
