package acceptance

import (
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestThePromisesOfACatalogAreCheckedTogether(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, wholeCatalog, `data "aiinfra_workload_fit" "promises" {
		  cluster    = "lab"
		  depends_on = [aiinfra_catalog.gpu]
		}`, output("answer", "[for name in [\"status\", \"pods\"] : tostring(data.aiinfra_workload_fit.promises[name])]"))
		w.Apply().OK().Output("answer", `["fits", "2"]`)
		w.Edit("main.tf", "lab = {}", "lab = { overrides = { small = { min_instances = 2 } } }").Apply().OK().Output("answer", `["order_dependent", "3"]`)
		w.Edit("main.tf", "min_instances = 2", "min_instances = 9").Apply().OK().Output("answer", `["no_fit", "10"]`)
	})
}

func TestAWorkloadThatCannotBeReadFailsThePlan(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	for workload, want := range map[string]string{
		`manifest = "kind: Job\nspec: [\n"`:      "train:2: it is not valid YAML",
		`manifest = "kind: Pod", spec = "small"`: "manifest",
		`spec = "smal"`:                          "smal",
	} {
		w.Configure(onLab, `data "aiinfra_workload_fit" "bad" {
		  cluster   = "lab"
		  workloads = { train = { `+workload+` } }
		}`).Plan().Fails(want)
	}
}

func TestAPoolThatIsUnknownAtPlanDefersOnlyWhatDependsOnIt(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(provider("", `snapshot = "lab.json"
		node_pool {
		  name        = "next"
		  allocatable = { cpu = 200, memory = "2Ti", "nvidia.com/gpu" = 8 }
		  labels      = { "nvidia.com/gpu.product" = terraform_data.model.output }
		  max_nodes   = terraform_data.nodes.output
		}`), allThree, `resource "terraform_data" "model" { input = "NVIDIA-A100" }`, `resource "terraform_data" "nodes" { input = 3 }`)
		w.Plan().Silent()
		w.Edit("main.tf", "cpu         = 8", "cpu = 100").Plan().Warns("apply")
		w.Apply().Warns("next")
	})
}
