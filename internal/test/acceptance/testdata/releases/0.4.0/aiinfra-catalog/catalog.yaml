apiVersion: aiinfra.internal/v1
kind: Catalog
metadata:
  name: catalog
spec:
  id: t77ukkkhxvulocw7f27l4zo525
