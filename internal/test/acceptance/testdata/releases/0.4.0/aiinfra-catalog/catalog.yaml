apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: mlxqu3ei4i4sd46qq5hbe5irre
