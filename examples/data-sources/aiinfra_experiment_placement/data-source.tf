data "aiinfra_experiment_placement" "baseline" {
  plan_id = 189
  cluster = "prod"
}

output "obstacles" {
  value = flatten([for stage in data.aiinfra_experiment_placement.baseline.stages : stage.reasons if !stage.runnable_now])
}
