apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - { name: train, image: my-training-image, resources: { limits: { cpu: 60, memory: 480Gi, nvidia.com/gpu: 4 } } }
