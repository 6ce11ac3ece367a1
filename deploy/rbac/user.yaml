# For those who submit jobs: `kubectl get publishedspecs`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aiinfra-user
rules:
  - apiGroups: [aiinfra.internal]
    resources: [publishedspecs]
    verbs: [get, list, watch]
