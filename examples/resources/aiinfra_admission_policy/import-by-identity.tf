import {
  to       = aiinfra_admission_policy.prod
  identity = { cluster = "prod" }
}
