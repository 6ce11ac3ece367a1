apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: qdxoy6n7fhsbketxx7apiyzubb
