# Installing and upgrading the CRDs. Not needed where an administrator applies deploy/crds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aiinfra-crd-installer
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [create]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [catalogs.aiinfra.internal, specmetrics.aiinfra.internal, resourcespecs.aiinfra.internal, publishedspecs.aiinfra.internal]
    verbs: [get, update]
