apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: publishedspecs.aiinfra.internal
  annotations:
    # Raise with every change to this file. A provider replaces only a lower revision.
    aiinfra.internal/revision: "3"
spec:
  group: aiinfra.internal
  scope: Cluster
  names:
    kind: PublishedSpec
    plural: publishedspecs
    singular: publishedspec
    categories: [aiinfra]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: CPU, type: string, jsonPath: .spec.requests.cpu}
        - {name: Memory, type: string, jsonPath: .spec.requests.memory}
        - {name: Accelerator, type: string, jsonPath: .spec.accelerator}
        - {name: Cards, type: integer, jsonPath: .spec.acceleratorCount}
        - {name: Enabled, type: boolean, jsonPath: .spec.enabled}
        - {name: Scenarios, type: string, jsonPath: .spec.scenarios, priority: 1}
        - {name: Description, type: string, jsonPath: .spec.description, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A size that jobs on this cluster may ask for, with the label aiinfra.internal/spec.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [enabled]
              properties:
                catalogID: {type: string, description: The catalog that wrote this copy. No other overwrites it.}
                enabled: {type: boolean, description: Whether new workloads may ask for the spec.}
                displayName: &text {type: string}
                description: *text
                scenarios: &texts {type: array, items: *text}
                accelerator: {type: string, description: The card's model or the name of its metric.}
                acceleratorCount: {type: integer, minimum: 1}
                requests: {type: object, additionalProperties: *text, description: The container's requests.}
                limits: {type: object, additionalProperties: *text, description: The limits that are not the requests. One may be "none".}
                runtimeClass: *text
                priorityClass: *text
                schedulerName: *text
                kueueQueue: {type: string, description: The LocalQueue of a job that names none.}
                volcanoQueue: {type: string, description: The Volcano queue of a job that names none.}
                kaiQueue: {type: string, description: The KAI queue of a job that names none.}
                sharedMemory: {type: string, description: The size of /dev/shm. It counts inside memory.}
                nodeSelector: {type: object, additionalProperties: *text}
                nodeAffinity:
                  description: Required of the node beside the pod's own affinity.
                  type: array
                  items:
                    type: object
                    required: [key, operator]
                    properties: {key: *text, operator: *text, values: *texts}
                tolerations:
                  type: array
                  items:
                    type: object
                    properties: {key: *text, operator: *text, value: *text, effect: *text}
                stamp: {type: string, description: The settings above as the admission policies read them.}
