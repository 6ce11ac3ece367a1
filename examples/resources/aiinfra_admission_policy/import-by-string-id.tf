import {
  to = aiinfra_admission_policy.prod
  id = "prod"
}
