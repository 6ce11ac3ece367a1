terraform {
  required_providers {
    aiinfra = { source = "terraform.local/aiinfra/aiinfra" }
  }
}

# The figures in both files are those of the sample responses in the vendors' API references:
# a Baidu AIHC pool with two 8-card A100 nodes, and an Alibaba Cloud experiment plan.
provider "aiinfra" {
  aihc { snapshot = "pool.json" }
  eflo { snapshot = "plan.json" }
}

variable "a100_1x" {
  type    = object({ cpu = number, memory = string })
  default = { cpu = 15, memory = "121Gi" }
}

variable "a100_8x" {
  type    = object({ cpu = number, memory = string })
  default = { cpu = 122, memory = "975Gi" }
}

variable "plan_id" {
  type    = number
  default = null
}

resource "aiinfra_catalog" "gpu" {
  metrics = { a100-80g = { k8s_key = "baidu.com/a100_80g_cgpu", selector_values = ["A100-80G"] } }
  specs = {
    a100-1x = { cpu = var.a100_1x.cpu, memory = var.a100_1x.memory, accelerator = "a100-80g" }
    a100-8x = { cpu = var.a100_8x.cpu, memory = var.a100_8x.memory, shared_memory = "500Gi", accelerator = "a100-80g", accelerator_count = 8 }
  }
  clusters = { cce-ycfzg3te = {} }
}

data "aiinfra_experiment_placement" "plan" {
  count      = var.plan_id == null ? 0 : 1
  plan_id    = var.plan_id
  cluster    = "cce-ycfzg3te"
  depends_on = [aiinfra_catalog.gpu]
}

output "runnable_now" {
  value = one(data.aiinfra_experiment_placement.plan[*].runnable_now)
}

output "stages" {
  value = one([for placement in data.aiinfra_experiment_placement.plan : [
    for stage in placement.stages : "${stage.workers} worker on spec ${stage.spec}: ${stage.status}"
  ]])
}
