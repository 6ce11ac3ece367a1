import {
  to = aiinfra_spec_metric.a100
  id = "a100-80g"
}
