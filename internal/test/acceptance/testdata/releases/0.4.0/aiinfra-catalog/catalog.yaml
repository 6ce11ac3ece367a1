apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: pfzzzvbavbstdkticzeavbac53
