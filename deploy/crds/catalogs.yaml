apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: catalogs.aiinfra.internal
  annotations:
    # Raise with every change to this file. A provider replaces only a lower revision.
    aiinfra.internal/revision: "1"
spec:
  group: aiinfra.internal
  scope: Cluster
  names:
    kind: Catalog
    plural: catalogs
    singular: catalog
    categories: [aiinfra]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: ID, type: string, jsonPath: .spec.id}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The marker of a catalog. Terraform state is tied to its ID.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [id]
              properties:
                id: {type: string, minLength: 1}
