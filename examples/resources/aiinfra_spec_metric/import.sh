terraform import aiinfra_spec_metric.a100 a100-80g
