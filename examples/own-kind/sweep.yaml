apiVersion: example.com/v1
kind: Sweep
metadata: { name: rates }
spec:
  parallel: 4
  trial:
    template:
      spec:
        containers: [{ name: main, image: my-training-image, resources: { limits: { cpu: 16, nvidia.com/gpu: 2 } } }]
