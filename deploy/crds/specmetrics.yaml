apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: specmetrics.aiinfra.internal
  annotations:
    # Raise with every change to this file. A provider replaces only a lower revision.
    aiinfra.internal/revision: "1"
spec:
  group: aiinfra.internal
  scope: Cluster
  names:
    kind: SpecMetric
    plural: specmetrics
    singular: specmetric
    categories: [aiinfra]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Key, type: string, jsonPath: .spec.k8sKey}
        - {name: Vendor, type: string, jsonPath: .spec.vendor}
        - {name: Model, type: string, jsonPath: .spec.model}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: One kind of accelerator.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [k8sKey]
              properties:
                k8sKey: {type: string, minLength: 3, description: The key that nodes report the card under.}
                selectorKey: {type: string, description: A label that the nodes must have.}
                selectorValues: {type: array, items: {type: string}, description: Any of these values of the label.}
                maxPerPod: {type: integer, minimum: 1, description: The most of a shared card that one pod can get.}
                vendor: {type: string}
                model: {type: string}
                deviceMemory: {type: string}
                description: {type: string}
