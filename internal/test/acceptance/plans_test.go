package acceptance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// withProviders gives a workspace ours and some of HashiCorp's, with no init, and starts a configuration that names them.
func withProviders(t testing.TB, w *Workspace, names ...string) string {
	overrides := fmt.Sprintf("%q = %q\n", "terraform.local/aiinfra/aiinfra", filepath.Dir(providerBinary(t)))
	required := `aiinfra = { source = "terraform.local/aiinfra/aiinfra" }` + "\n"
	for _, name := range names {
		binary, err := filepath.EvalSymlinks(Tool(t, "terraform-provider-"+name))
		Must(t, err)
		overrides += fmt.Sprintf("%q = %q\n", "registry.terraform.io/hashicorp/"+name, filepath.Dir(binary))
		required += fmt.Sprintf("%s = { source = %q }\n", name, "registry.terraform.io/hashicorp/"+name)
	}
	w.Install(fmt.Sprintf("dev_overrides {\n%s}\nfilesystem_mirror { path = %q }", overrides, t.TempDir()))
	return "terraform {\nrequired_providers {\n" + required + "}\n}\n"
}

// savedPlan leaves plan.out in the workspace, and gives the path of its JSON.
func savedPlan(w *Workspace, arguments ...string) string {
	w.Plan(append(arguments, "-out=plan.out")...).OK()
	w.Write("plan.json", w.Text("show", "-json", "plan.out"))
	return w.Path("plan.json")
}

const servedByTerraform = `
resource "kubernetes_deployment_v1" "llm" {
  wait_for_rollout = false
  metadata { name = "llm" }
  spec {
    replicas = 2
    selector { match_labels = { app = "llm" } }
    template {
      metadata { labels = { app = "llm" } }
      spec {
        container {
          name  = "main"
          image = "first"
          resources { limits = { "nvidia.com/gpu" = 4 } }
        }
      }
    }
  }
}
resource "kubernetes_manifest" "quota" {
  manifest = {
    apiVersion = "v1", kind = "ResourceQuota", metadata = { name = "team", namespace = "default" }
    spec       = { hard = { "requests.nvidia.com/gpu" = "12" } }
  }
}
resource "kubernetes_node_taint" "reserved" {
  count = 0
  metadata { name = "gpu-1" }
  taint {
    key    = "reserved"
    value  = "true"
    effect = "NoExecute"
  }
}`

func TestAPlanOfKubernetesResourcesEndsAsTheCheckSaid(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		f.clear()
		f.Create(t, sample.Node{Name: "gpu-1", Cards: 8}.String(), sample.Node{Name: "gpu-2", Cards: 8}.String())
		w.Write("main.tf", withProviders(t, w, "kubernetes")+fmt.Sprintf("provider \"kubernetes\" { config_path = %q }", f.Kubeconfig)+servedByTerraform)
		for _, step := range []struct {
			old, replacement string
			runs             sample.Workload
			want             fit.Status
		}{
			{`"first"`, `"first"`, sample.Workload{Replicas: 2}, fit.Fits},
			{"replicas = 2", "replicas = 3", sample.Workload{Replicas: 3}, fit.Fits},
			{`"first"`, `"second"`, sample.Workload{Replicas: 3, Image: "second"}, fit.NoFit},
			{`"12"`, `"16"`, sample.Workload{Replicas: 3, Image: "second"}, fit.Fits},
			{"count = 0", "count = 1", sample.Workload{Replicas: 3, Image: "second"}, fit.NoFit},
		} {
			var answer check.Answer
			printed := f.ask(&answer, "check", "--plan", savedPlan(w.Edit("main.tf", step.old, step.replacement)))
			Equal(t, step.replacement+printed, answer.Status, step.want)
			w.Run("apply", "plan.out").OK()
			step.runs.Name = "llm"
			f.wanted["llm"] = step.runs
			isEvicted := func() bool {
				return step.old != "count = 0" || !strings.Contains(f.Kubectl(t, "get", "pods", "-o", "wide"), "gpu-1")
			}
			endsWell := f.Reach(patienceFor(answer.Status), func() bool { return isEvicted() && f.allRun() })
			Equal(t, step.replacement+" ends well", endsWell, answer.Status == fit.Fits)
		}
	})
}

const raisedQuota = `
resource "terraform_data" "cards" { input = "8" }
resource "kubernetes_manifest" "quota" {
  manifest = {
    apiVersion = "v1", kind = "ResourceQuota", metadata = { name = "team", namespace = "default" }
    spec       = { hard = { "requests.nvidia.com/gpu" = "4" } }
  }
}
resource "aiinfra_catalog" "gpu" {
  metrics  = { a100 = { k8s_key = "nvidia.com/gpu" } }
  specs    = { large = { cpu = 8, accelerator = "a100", accelerator_count = 4 } }
  clusters = { lab = { namespaces = ["default"] } }
}`

func TestOnePlanRaisesAQuotaAndOffersTheSpecThatNeedsIt(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		t.Cleanup(func() { c.DeleteAll(t, "/api/v1/namespaces/default/resourcequotas") })
		ours := provider("", reaching(c, AdminToken)+"planned = [yamlencode(kubernetes_manifest.quota.manifest)]")
		w.Write("main.tf", withProviders(t, w, "kubernetes")+fmt.Sprintf("provider \"kubernetes\" { config_path = %q }\n", c.Kubeconfig)+ours+raisedQuota)
		w.Apply().OK()
		w.Edit("main.tf", "accelerator_count = 4", "accelerator_count = 8").Plan().Fails("is stopped by a quota")
		w.Edit("main.tf", `= "4"`, `= "8"`).Apply().Silent()
		w.Edit("main.tf", `gpu" = "8"`, `gpu" = "2"`).Plan().Warns("is stopped by a quota")

		const unknown = `replace(yamlencode(kubernetes_manifest.quota.manifest), "\"2\"", terraform_data.cards.output)`
		w.Edit("main.tf", "yamlencode(kubernetes_manifest.quota.manifest)", unknown).Edit("main.tf", `input = "8"`, `input = "6"`)
		w.Edit("main.tf", "cpu = 8", "cpu = 9").Plan().Warns("will be checked", "at apply")
		w.Apply().Fails("is stopped by a quota")
	})
}
