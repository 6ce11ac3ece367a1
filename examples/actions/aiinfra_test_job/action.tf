# terraform apply -invoke=action.aiinfra_test_job.a100_1x
action "aiinfra_test_job" "a100_1x" {
  config {
    spec    = "a100-1x"
    cluster = "prod"
    timeout = "2m"
  }
}
