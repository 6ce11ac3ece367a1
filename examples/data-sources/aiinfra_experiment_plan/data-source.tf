data "aiinfra_experiment_plan" "baseline" {
  plan_id = 189
}

output "cards_by_stage" {
  value = [for stage in data.aiinfra_experiment_plan.baseline.stages : stage.workers * stage.gpu_per_worker]
}
