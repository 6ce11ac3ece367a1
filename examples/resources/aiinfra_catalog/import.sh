terraform import aiinfra_catalog.gpu '*'
