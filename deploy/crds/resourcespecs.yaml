apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcespecs.aiinfra.internal
  annotations:
    # Raise with every change to this file. A provider replaces only a lower revision.
    aiinfra.internal/revision: "3"
spec:
  group: aiinfra.internal
  scope: Cluster
  names:
    kind: ResourceSpec
    plural: resourcespecs
    singular: resourcespec
    categories: [aiinfra]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: CPU, type: string, jsonPath: .spec.cpu}
        - {name: Memory, type: string, jsonPath: .spec.memory}
        - {name: Accelerator, type: string, jsonPath: .spec.accelerator.name}
        - {name: Cards, type: integer, jsonPath: .spec.acceleratorCount}
        - {name: Enabled, type: boolean, jsonPath: .spec.enabled}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A named size of one pod, and the clusters that it is offered on.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                displayName: &text {type: string}
                description: *text
                cpu: &quantity {x-kubernetes-int-or-string: true, description: A quantity as its author spelt it.}
                memory: *quantity
                ephemeralStorage: *quantity
                sharedMemory: *quantity
                cpuLimit: *quantity
                memoryLimit: *quantity
                accelerator: &metric
                  description: The spec's own copy of a SpecMetric.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [k8sKey]
                  properties:
                    name: *text
                    k8sKey: {type: string, minLength: 3, description: The key that nodes report the card under.}
                    selectorKey: {type: string, description: A label that the nodes must have.}
                    selectorValues: {type: array, items: {type: string}, description: Any of these values of the label.}
                    maxPerPod: {type: integer, minimum: 1, description: The most of a shared card that one pod can get.}
                    vendor: {type: string}
                    model: {type: string}
                    deviceMemory: {type: string}
                    description: {type: string}
                acceleratorCount: &count {type: integer, minimum: 1}
                extraResources: &quantities {type: object, additionalProperties: *quantity}
                nodeSelector: &labels {type: object, additionalProperties: *text}
                tolerations: &texts {type: array, items: *text}
                runtimeClass: *text
                priorityClass: *text
                schedulerName: *text
                scenarios: *texts
                enabled: {type: boolean}
                associations:
                  description: By cluster name.
                  type: object
                  additionalProperties:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [accepted, minInstances, onMismatch]
                    properties:
                      minInstances: *count
                      onMismatch: {type: string, enum: [error, warn]}
                      namespaces: *texts
                      kueueQueue: *text
                      volcanoQueue: *text
                      kaiQueue: *text
                      aihcQueue: *text
                      topologyKey: *text
                      accepted:
                        description: The spec as it was last checked against the cluster.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          name: *text
                          displayName: *text
                          description: *text
                          cpu: *quantity
                          memory: *quantity
                          ephemeralStorage: *quantity
                          sharedMemory: *quantity
                          cpuLimit: *quantity
                          memoryLimit: *quantity
                          accelerator: *metric
                          acceleratorCount: *count
                          extraResources: *quantities
                          nodeSelector: *labels
                          tolerations: *texts
                          runtimeClass: *text
                          priorityClass: *text
                          schedulerName: *text
                          scenarios: *texts
                          enabled: {type: boolean}
                      overrides:
                        description: What replaces the spec's own on the cluster.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          accelerator: *metric
                          extraResources: *quantities
                          nodeSelector: *labels
                          tolerations: *texts
                          runtimeClass: *text
                          priorityClass: *text
                          schedulerName: *text
