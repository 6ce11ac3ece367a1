data "aiinfra_experiment_plans" "newest_first" {
  create_time_order = "desc"
}

output "plan_ids" {
  value = data.aiinfra_experiment_plans.newest_first.plans[*].plan_id
}
