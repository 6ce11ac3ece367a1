apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: 6jamnkgqw356ozdx3hpwpxbbgv
