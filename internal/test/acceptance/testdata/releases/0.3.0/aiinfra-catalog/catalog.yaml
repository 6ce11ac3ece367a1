apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: wp3fqipeexnqdjm7soscnildmo
