package acceptance

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/cloudtest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

const threeStages = `{"PlanId": 1, "TemplateId": 2, "TemplateName": "sweep", "ResourceId": 260860230684, "ResourceGroupId": "rg", "CreateTime": "2026-01-01 00:00:00",
  "Tags": [{"TagKey": "team", "TagValue": "vision"}], "PlanPipeline": [
  {"PipelineOrder": 3, "EnvParams": {"WorkerNum": 2, "CpuPerWorker": 32, "GpuPerWorker": 4, "MemoryPerWorker": 100}},
  {"PipelineOrder": 1, "WorkloadId": 4, "WorkloadName": "prepare", "ResourceId": 5, "ResourceName": "GPU", "Scene": "baseline", "SettingParams": {"a": "b"},
   "EnvParams": {"WorkerNum": 1, "CpuPerWorker": 2, "GpuPerWorker": 0, "MemoryPerWorker": 4, "ShareMemory": 1, "CudaVersion": "12", "NCCLVersion": "2",
     "GpuDriverVersion": "550", "PyTorchVersion": "2.4", "ExtendParam": {"c": "d"},
     "ResourceNodes": [{"NodeName": "n", "TotalCPU": 1, "TotalGPU": 8, "TotalMemory": 500, "RequestCPU": 2, "RequestMemory": 4}]}},
  {"PipelineOrder": 2, "EnvParams": {"WorkerNum": 12, "CpuPerWorker": 6, "GpuPerWorker": 1, "MemoryPerWorker": 64}}]}`

func useCloudCredentials(w *Workspace) {
	for _, names := range [][3]string{
		{"BAIDUCLOUD_ACCESS_KEY", "BAIDUCLOUD_SECRET_KEY", "BAIDUCLOUD_SESSION_TOKEN"}, {"ALICLOUD_ACCESS_KEY", "ALICLOUD_SECRET_KEY", "ALICLOUD_SECURITY_TOKEN"},
	} {
		credentials := cloudtest.Credentials
		w.Env = append(w.Env, names[0]+"="+credentials.AccessKey, names[1]+"="+credentials.SecretKey, names[2]+"="+credentials.SessionToken)
	}
}

func TestPoolsAreClustersReadOnce(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		server := cloudtest.AIHC(t, ReadFile(t, Path("examples", "demo", "pool.json")))
		useCloudCredentials(w)
		w.Write("lab.json", dump(t, gpuNodes(), Pod("job", "gpu-1", "Job", "cpu=100m nvidia.com/gpu=3"), Pod("agent", "gpu-2", "DaemonSet", "cpu=200m")))
		w.Configure(provider(fmt.Sprintf("aihc { endpoint = %q }", server.URL), `snapshot = "lab.json"`), manySpecs(12, "cce-ycfzg3te"),
			`data "aiinfra_pool_overview" "all" { include_nodes = true }`, `data "aiinfra_pool_overview" "some" { type = "kubernetes" }`,
			output("free", `{ for name, pool in data.aiinfra_pool_overview.all.pools : name => [pool.cpu.free, { for model, cards in pool.cards_by_model : model => cards.free }] }`),
			output("some", `[keys(data.aiinfra_pool_overview.some.pools), keys(data.aiinfra_pool_overview.some.by_type), data.aiinfra_pool_overview.some.pools.lab.nodes]`),
			output("cpu", `data.aiinfra_pool_overview.all.by_type.kubernetes.cpu`), output("tasks", `data.aiinfra_pool_overview.all.pools.lab.nodes["gpu-1"].task_pods`))
		w.Edit("main.tf", `"nvidia.com/gpu"`, `"baidu.com/a100_80g_cgpu"`).Plan().Fails(`selector_values = ["A100-80G"] fits`)
		Equal(t, "requests", len(server.Requests()), 3)
		w.Edit("main.tf", "NVIDIA-A100", "A100-80G").Apply().Silent().
			Output("free", `{"cce-ycfzg3te": [274.28, {"A100-80G": 16}], "lab": [127.7, {"NVIDIA-A100": 13}]}`).
			Output("some", `[["lab"], ["kubernetes"], null]`).Output("tasks", `[{"name": "job", "namespace": "default"}]`).
			Output("cpu", `{"capacity": 128, "allocated": 0.3, "free": 127.7, "allocation_rate": 0.00234375, "idle": null, "utilization_rate": null}`)
		w.Edit("main.tf", `"cce-ycfzg3te"`, `"demo"`).Plan().Fails(`"demo" is the display name of an AIHC pool. Use its ID, "cce-ycfzg3te"`)
	})
}

func TestExperimentPlansAndTheirPlacement(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		server := cloudtest.Eflo(t, threeStages, `{"PlanId": 2}`, `{"PlanId": 3, "PlanTaskStatus": {"RUNNING": 2}}`)
		useCloudCredentials(w)
		w.Write("lab.json", dump(t, gpuNodes(), Pod("job", "gpu-1", "Job", "nvidia.com/gpu=6")))
		live := fmt.Sprintf("eflo { endpoint = %q }", server.URL)
		w.Configure(provider(live, `snapshot = "lab.json"`), allThree, `
		resource "aiinfra_resource_spec" "more" {
		  for_each = { cpu = [4, true], tiny = [2, false] }
		  name     = each.key
		  cpu      = each.value[0]
		  memory   = "8Gi"
		  enabled  = each.value[1]
		}
		resource "aiinfra_cluster_association" "more" {
		  for_each = aiinfra_resource_spec.more
		  spec     = each.value
		  cluster  = "lab"
		}
		data "aiinfra_experiment_plan" "one" { plan_id = 1 }
		data "aiinfra_experiment_plans" "all" {}
		data "aiinfra_experiment_placement" "one" {
		  plan_id    = 1
		  cluster    = "lab"
		  depends_on = [aiinfra_cluster_association.lab, aiinfra_cluster_association.more]
		}`, output("plan", `merge(data.aiinfra_experiment_plan.one, { stages = data.aiinfra_experiment_plan.one.stages[0] })`),
			output("plans", `data.aiinfra_experiment_plans.all.plans[*].task_status`), output("runnable", "data.aiinfra_experiment_placement.one.runnable"),
			output("placed", `[for s in data.aiinfra_experiment_placement.one.stages : [s.spec, s.status, s.size_status, s.runnable, s.runnable_now]]`),
			output("need", `data.aiinfra_experiment_placement.one.stages[2].reasons[0]`))
		check := func(result *Result) {
			result.Warns("asks node n for 2 CPUs, and it has 1").Output("runnable", "false").
				Output("placed", `[["cpu", "fits", "fits", true, true], ["small", "fits", "fits", true, false], [null, "no_spec", "fits", false, false]]`).
				Output("need", `"No enabled spec on this cluster covers one worker. One would need cpu = 32 and memory = \"100Gi\", with accelerator_count = 4 of nvidia.com/gpu. Such a spec would fit."`).
				Output("plan", `{"plan_id": 1, "template_id": 2, "template_name": "sweep", "resource_id": 260860230684, "resource_group_id": "rg", "tags": {"team": "vision"},
			  "create_time": "2026-01-01 00:00:00", "update_time": null, "stages": {"pipeline_order": 1, "workload_id": 4, "workload_name": "prepare", "resource_id": 5,
			    "resource_name": "GPU", "scene": "baseline", "settings": {"a": "b"}, "extended_parameters": {"c": "d"}, "workers": 1, "cpu_per_worker": 2, "gpu_per_worker": 0,
			    "memory_per_worker": "4Gi", "shared_memory": "1Gi", "cuda_version": "12", "nccl_version": "2", "gpu_driver_version": "550", "pytorch_version": "2.4",
			    "resource_nodes": [{"node_name": "n", "total_cpu": 1, "total_gpu": 8, "total_memory": "500Gi", "request_cpu": 2, "request_gpu": null, "request_memory": "4Gi"}]}}`)
		}
		check(w.Apply().Output("plans", `[null, null, {"RUNNING": 2}]`))
		w.Write("saved/plan.json", `{"Data": `+threeStages+`}`)
		check(w.Edit("main.tf", live, `eflo { snapshot = "saved" }`).Apply())
	})
}

func TestCloudSecretsAppearNowhere(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		baidu := cloudtest.AIHC(t, `{"resourcePoolsStatisticWithType": []}`)
		alibaba := cloudtest.Eflo(t, threeStages)
		credentials := cloudtest.Credentials
		block := fmt.Sprintf("access_key = %q\nsecret_key = %q\nsession_token = %q", credentials.AccessKey, credentials.SecretKey, credentials.SessionToken)
		w.Env = append(w.Env, "TF_LOG=TRACE")
		w.Configure(provider(fmt.Sprintf("aihc {\nendpoint = %q\n%s\n}\neflo {\nendpoint = %q\n%[2]s\n}", baidu.URL, block, alibaba.URL), `snapshot = "lab.json"`),
			`data "aiinfra_pool_overview" "all" {}`, `data "aiinfra_experiment_plan" "one" { plan_id = 1 }`)
		everything := w.Apply().OK().Raw + w.Read("terraform.tfstate")
		everything += w.Edit("main.tf", credentials.SecretKey, "wrong-secret-key").Plan().Fails("Baidu AIHC", "Alibaba Cloud", "SignatureDoesNotMatch").Raw
		Contains(t, everything, "[TRACE] provider")
		Lacks(t, everything, credentials.AccessKey, "-secret-key", "session+token", "session%2Btoken")
	})
}

func TestTheVendorsSamples(t *testing.T) {
	t.Parallel()
	settings := fmt.Sprintf("aihc { snapshot = %q }\neflo { snapshot = %q }", Outside(t, "samples", "aihc-overview.json"), Outside(t, "samples", "eflo-plan-189.json"))
	w := terraform(t)
	w.Write("main.tf", ReadFile(t, Path("examples", "demo", "main.tf")))
	w.Edit("main.tf", "aihc { snapshot = \"pool.json\" }\n  eflo { snapshot = \"plan.json\" }", settings)
	w.Write("more.tf", `data "aiinfra_pool_overview" "all" { include_nodes = true }`+"\n"+
		output("types", `{ for name, t in data.aiinfra_pool_overview.all.by_type : name => [t.node_count, t.cpu.capacity, t.accelerators.allocated, t.cpu.free] }`)+
		output("node", `[for n in [data.aiinfra_pool_overview.all.pools.cce-ycfzg3te.nodes["10.1.22.111"]] : [n.healthy, n.allocatable.cpu, n.remaining.accelerators, n.free.accelerators]]`))
	w.Plan("-var", `a100_8x={cpu=128,memory="1024Gi"}`).Fails(`cpu = 122 and memory = "975Gi" fit both nodes`)
	w.Apply("-var", "plan_id=189").Silent().Output("runnable_now", "true").
		Output("types", `{"common": [23, 1048, 5, null], "dedicatedV2": [16, 914, 2, null]}`).Output("node", `[[true, 125.6, null, 8]]`)
}

func TestAPoolsQueuesAndCordons(t *testing.T) {
	t.Parallel()
	const key = "baidu.com/a100_80g_cgpu"
	pool := ReadFile(t, Path("examples", "demo", "pool.json"))
	names := regexp.MustCompile(`"(\d+\.\d+\.\d+\.\d+)": \{\s*"isAcclerator": true`).FindAllStringSubmatch(pool, -1)
	Equal(t, "nodes with cards", len(names), 2)
	quota := func(cards int) string {
		return fmt.Sprintf(`{"milliCPUcores": "%d", "acceleratorCardList": [{"acceleratorType": "A100-80G", "acceleratorCount": "%d"}]}`, cards*9000, cards)
	}
	queues := fmt.Sprintf(`{"queueId": "q1", "queueName": "main", "opened": true, "capability": %s, "allocated": %s, "children": [
	  {"queueId": "q2", "queueName": "elastic", "opened": true, "deserved": %[2]s}, {"queueId": "q3", "queueName": "open-ended", "opened": true}]},
	  {"queueId": "q4", "queueName": "shut", "opened": false, "capability": %[1]s}`, quota(6), quota(2))
	ask := func(server *cloudtest.Server, asks map[string]string) *Result {
		w := terraform(t)
		useCloudCredentials(w)
		configuration := provider(fmt.Sprintf("aihc { endpoint = %q }", server.URL), `snapshot = "lab.json"`)
		for name, arguments := range asks {
			configuration += fitWith(name, fmt.Sprintf("cluster = \"cce-ycfzg3te\"\nspec = { cpu = 1, accelerator = { k8s_key = %q } }\n%s", key, arguments))
		}
		return w.Configure(configuration, `data "aiinfra_pool_overview" "all" {}`, output("queues", `try(data.aiinfra_pool_overview.all.pools.cce-ycfzg3te.queues[0].quotas[1], "none")`)).Apply().Silent()
	}
	intervened := func(how string) string { return fmt.Sprintf(`{"nodeName": %q, "intervention": %q}`, names[0][1], how) }

	result := ask(cloudtest.AIHCWith(t, pool, intervened("cordoned"), queues), map[string]string{
		"bare": "", "main": `aihc_queue = "main"`, "typo": `aihc_queue = "mian"`, "shut": `aihc_queue = "q4"`, "open": `aihc_queue = "open-ended"`,
		"beyond": "aihc_queue = \"elastic\"\nmin_instances = 3",
	}).Output("queues", `{"resource": "A100-80G", "flavor": null, "quota": 6, "used": 2}`)
	says(t, result, "bare", "fits 8 8 nodes")
	says(t, result, "main", "fits 6 4 queue")
	says(t, result, "typo", "no_fit 0 0 queue", "main")
	says(t, result, "shut", "degraded 0 0 queue")
	says(t, result, "open", "unverified 6 4 queue", "states no quota")
	says(t, result, "beyond", "unverified 6 4 queue", "more than the AIHC queue elastic deserves")

	result = ask(cloudtest.AIHCWith(t, pool, intervened("tainted"), ""), map[string]string{"one": "", "all": "min_instances = 9"})
	says(t, result, "one", "fits 8 8 nodes", "has a taint")
	says(t, result, "all", "unverified 16 16 nodes")

	result = ask(cloudtest.AIHC(t, pool), map[string]string{"bare": "", "main": `aihc_queue = "main"`}).Output("queues", `"none"`)
	says(t, result, "bare", "fits 16 16 nodes", "Cordons and taints were not read", "AccessDenied")
	says(t, result, "main", "unverified", "DescribeQueues")
}
