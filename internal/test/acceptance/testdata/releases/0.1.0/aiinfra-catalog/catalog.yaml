apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: xxnyugevj5hgl3e3tizynsuigg
