apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: train
spec:
  headGroupSpec:
    template:
      spec:
        # nodeSelector: { pool: cpu }
        containers:
          - { name: ray, image: my-ray-image, resources: { limits: { cpu: 8, memory: 32Gi } } }
  workerGroupSpecs:
    - groupName: workers
      replicas: 2
      template:
        spec:
          containers:
            - { name: ray, image: my-ray-image, resources: { limits: { cpu: 92, memory: 700Gi, nvidia.com/gpu: 8 } } }
