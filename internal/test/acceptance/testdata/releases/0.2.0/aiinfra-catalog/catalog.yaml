apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: j5onvttagnotdagae6mpmgiysq
