# cluster { dry_run = true }. Kubernetes has no verb for a dry run alone, so bind this only in the namespaces that are checked.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aiinfra-dry-run
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create]
