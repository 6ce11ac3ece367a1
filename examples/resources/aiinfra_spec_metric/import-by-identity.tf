import {
  to       = aiinfra_spec_metric.a100
  identity = { name = "a100-80g" }
}
