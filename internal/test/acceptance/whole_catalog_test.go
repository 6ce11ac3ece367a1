package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

const (
	catalogAddress = "aiinfra_catalog.gpu"
	// wholeCatalog holds what allThree does, and a second spec.
	wholeCatalog = `resource "aiinfra_catalog" "gpu" {
  metrics = { a100 = { k8s_key = "nvidia.com/gpu", selector_key = "nvidia.com/gpu.product", selector_values = ["NVIDIA-A100"] } }
  specs = {
    small = { cpu = 8, memory = "64Gi", accelerator = "a100" }
    large = { cpu = 64, memory = "512Gi", accelerator = "a100", accelerator_count = 8 }
  }
  clusters = { lab = {} }
}
`
	largeSpec = `large = { cpu = 64, memory = "512Gi", accelerator = "a100", accelerator_count = 8 }`
)

func clusterBlock(name, arguments string) string {
	return fmt.Sprintf("cluster {\nname = %q\n%s\n}\n", name, arguments)
}

func importBlock(address, id string) string {
	return fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", address, id)
}

func removedBlock(address string) string {
	return fmt.Sprintf("removed {\nfrom = %s\nlifecycle { destroy = false }\n}\n", address)
}

func TestACatalogStoresWhatSingleResourcesDo(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		singles := terraform(t).Configure(onLab, allThree)
		singles.Apply().OK()
		w.Configure(onLab, wholeCatalog).Apply().Silent().Plans(catalogAddress + " create")
		w.Plan().Silent().Plans()
		undated := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z|(?m)^ *createdBy: .*\n`)
		for _, file := range []string{specFile, "aiinfra-catalog/specmetrics/a100.yaml"} {
			Equal(t, file, undated.ReplaceAllString(w.Read(file), ""), undated.ReplaceAllString(singles.Read(file), ""))
		}

		plan := w.Edit("main.tf", "cpu = 8", "cpu = 7").Text("plan", "-no-color")
		Equal(t, "changed lines", len(regexp.MustCompile(`(?m)^ +[~+-] \S+ += .* -> `).FindAllString(plan, -1)), 1)
		w.Edit("main.tf", "lab = {}", `lab = { min_instances = 2, overrides = { small = { tolerations = ["sku=gpu"] } } }`).Apply().Silent()
		Contains(t, w.Read(specFile), `cpu: "7"`, "sku=gpu", "minInstances: 2")
		w.Edit("main.tf", largeSpec, "").Apply().Silent()
		Equal(t, "specs", filesIn(t, w.Path("aiinfra-catalog/resourcespecs")), []string{"small.yaml"})
		w.Destroy().Silent()
		Equal(t, "specs", filesIn(t, w.Path("aiinfra-catalog/resourcespecs")), nil)
	})
}

func TestEveryMisfitOfACatalogShowsAtItsKey(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(provider(clusterBlock("other", `snapshot = "lab.json"`), `snapshot = "lab.json"`), wholeCatalog).
			Edit("main.tf", "lab = {}", `lab = {}, other = { specs = ["large"] }`).Edit("main.tf", "cpu = 8", "cpu = 80").Edit("main.tf", "cpu = 64", "cpu = 65")
		var found []string
		for _, diagnostic := range w.Plan().Fails().Diagnostics {
			found = append(found, diagnostic.Summary+" at "+strings.Fields(diagnostic.Snippet.Code)[0])
		}
		Equal(t, "errors", slices.Sorted(slices.Values(found)), []string{
			`Spec "large" fits no node of cluster "lab" at large`, `Spec "large" fits no node of cluster "other" at large`, `Spec "small" fits no node of cluster "lab" at small`,
		})
	})
}

func TestAMistakeInACatalogGivesTheNearestName(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, wholeCatalog).Edit("main.tf", "lab = {}", "labs = {}").Plan().Fails(`"labs"`, `"lab"`)
		for _, mistake := range [][3]string{
			{`memory = "64Gi"`, `memroy = "64Gi"`, `no argument "memroy"; the nearest is "memory"`},
			{"k8s_key", "k8s_kye", `the nearest is "k8s_key"`},
			{`accelerator = "a100" }`, `accelerator = "a10" }`, `has no metric "a10"`},
			{"lab = {}", `lab = { specs = ["smal"] }`, `has no spec "smal"`},
			{"lab = {}", `lab = { namespace = "a" }`, `the nearest is "namespaces"`},
			{"lab = {}", `lab = { overrides = { small = { toleration = [] } } }`, `the nearest is "tolerations"`},
			{"lab = {}", `lab = { specs = ["large"], overrides = { small = {} } }`, "is not offered on this cluster"},
			{"lab = {}", `lab = { kueue_queue = "gpu" }`, "namespaces"},
			{"lab = {}", "lab = null", "write {} to offer every spec"},
			{`"64Gi"`, `"64GB"`, "ambiguous"},
		} {
			w.Configure(onLab, wholeCatalog).Edit("main.tf", mistake[0], mistake[1]).Run("validate").Fails(mistake[2])
		}
	})
}

func TestAnUnknownPartOfACatalogIsCheckedAtApply(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, wholeCatalog, `resource "terraform_data" "cpu" { input = 80 }`).Edit("main.tf", "cpu = 8", "cpu = terraform_data.cpu.output")
		w.Plan().Warns("will be checked at apply", `specs["small"]`)
		w.Apply().Fails(`Spec "small" fits no node`)
		Equal(t, "state", w.State(), []string{"terraform_data.cpu"})
		w.Edit("main.tf", "input = 80", "input = 8").Apply().OK()
		w.Plan().Silent().Plans()
	})
}

func TestDriftInACatalogIsNamedAndRepaired(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		w.Configure(provider("", reaching(c, AdminToken)), wholeCatalog).Apply().OK()
		w.Edit(specFile, "64Gi", "640Gi")
		Must(t, os.Remove(w.Path("aiinfra-catalog/specmetrics/a100.yaml")))
		c.Kubectl(t, "delete", "publishedspec", "large")
		Contains(t, w.Text("plan", "-no-color"), `"metric a100" = "is not in the catalog"`, `"spec small" = "differs in memory"`, `"offer lab/large" = "is not published"`)
		w.Edit("main.tf", "64Gi", "640Gi").Plan().Fails(`Spec "small" fits no node`)
		w.Edit("main.tf", "640Gi", "64Gi").Apply().Plans(catalogAddress + " update")
		w.Plan().Plans()
		Contains(t, c.Kubectl(t, "get", "publishedspecs"), "small 8 64Gi", "large 64 512Gi")
	})
}

func TestTwoCatalogsShareAStore(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, wholeCatalog).Apply().Silent()
		other := terraform(t).Configure(provider(fmt.Sprintf("catalog_path = %q", w.Path("aiinfra-catalog")), `snapshot = "lab.json"`), `
		data "aiinfra_spec_metric" "a100" { name = "a100" }
		resource "aiinfra_catalog" "team" {
		  specs    = { small = { cpu = 2, accelerator = data.aiinfra_spec_metric.a100 } }
		  clusters = { lab = {} }
		}`)
		other.Apply().Fails("already exists", `id = "small"`)
		other.Edit("main.tf", "small =", "tiny =").Apply().Silent()
		w.Plan().Silent().Plans()
		other.Edit("main.tf", "tiny =", "large = { cpu = 1 }, tiny =").Apply().Fails(`Spec "large" already exists`, "Nothing was written")
		other.Edit("main.tf", "large = { cpu = 1 }, ", "").Destroy().Silent()
		Equal(t, "specs", filesIn(t, w.Path("aiinfra-catalog/resourcespecs")), []string{"large.yaml", "small.yaml"})
		w.Plan().Silent().Plans()
	})
}

func TestImportingACatalog(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, wholeCatalog).Apply().OK()
		forget := func() { Must(t, os.Remove(w.Path("terraform.tfstate"))) }
		forget()
		w.Configure(onLab, wholeCatalog, importBlock(catalogAddress, "small,lrage")).Plan().Fails(`no metric or spec "lrage"`)
		for id, action := range map[string]string{"a100,small,large": " import", "*": " update"} {
			w.Configure(onLab, wholeCatalog, importBlock(catalogAddress, id)).Apply().Silent().Plans(catalogAddress + action)
			w.Plan().Silent().Plans()
			w.Edit("main.tf", largeSpec, "").Apply().Silent()
			Equal(t, "specs", filesIn(t, w.Path("aiinfra-catalog/resourcespecs")), []string{"small.yaml"})
			w.Configure(onLab, wholeCatalog).Apply().Silent()
			forget()
		}

		w.Edit("main.tf", largeSpec, "").Text("import", catalogAddress, "*")
		w.Destroy().Fails("Nothing was deleted")
		w.Apply().Warns("The import found more than the configuration names")
		w.Destroy().OK()
		Equal(t, "specs", filesIn(t, w.Path("aiinfra-catalog/resourcespecs")), []string{"large.yaml"})
	})
}

func TestMovingBetweenTheTwoFormsUnpublishesNothing(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		var log requestLog
		live := provider("", fmt.Sprintf("host = %q", c.Proxy(t, log.record)))
		w.Configure(live, allThree).Apply().OK()
		log.take()

		w.Configure(live, strings.Replace(wholeCatalog, largeSpec, "", 1), importBlock(catalogAddress, "*"), removedBlock(metricAddress), removedBlock(specAddress), removedBlock(associationAddress)).Apply().OK()
		Equal(t, "state", w.State(), []string{catalogAddress})
		w.Plan().Plans()
		w.Configure(live, allThree, removedBlock(catalogAddress), importBlock(metricAddress, "a100"), importBlock(specAddress, "small"), importBlock(associationAddress, "lab/small")).Apply().OK()
		Equal(t, "state", w.State(), allAddresses)
		w.Plan().Plans()
		for request := range log.take() {
			Contains(t, request, "GET ")
		}
	})
}

func TestAClusterThatIsDownHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		var down atomic.Bool
		host := c.Proxy(t, func(w http.ResponseWriter, _ *http.Request) bool {
			if down.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			return down.Load()
		})
		w.Configure(provider(clusterBlock("flaky", fmt.Sprintf("host = %q", host)), `snapshot = "lab.json"`), wholeCatalog).Edit("main.tf", "lab = {}", "lab = {}, flaky = {}")
		down.Store(true)
		w.Apply().Warns(`The specs were not checked on cluster "flaky"`, `Cluster "flaky" did not get its new and changed specs`)
		Contains(t, w.Read(specFile), "lab:")
		Lacks(t, w.Read(specFile), "flaky:")
		Contains(t, w.Read("terraform.tfstate"), `"offer flaky/small":`, `"could not be checked"`)
		down.Store(false)
		w.Apply().Plans(catalogAddress + " update")
		Contains(t, c.Kubectl(t, "get", "publishedspecs"), "small 8 64Gi")

		down.Store(true)
		w.Edit("main.tf", "cpu = 8", "cpu = 7").Apply().Fails(`Cluster "flaky" did not get its new and changed specs`)
		Equal(t, "the spec and its offer on lab have the new size", strings.Count(w.Read(specFile), `cpu: "7"`), 2)
		down.Store(false)
		w.Apply().Plans(catalogAddress + " update")
		Contains(t, c.Kubectl(t, "get", "publishedspecs"), "small 7 64Gi")
		w.Plan().Plans()
	})
}

// labelledPod runs a spec on gpu-1.
func labelledPod(namespace, name, specName string) *corev1.Pod {
	pod := Pod(name, "gpu-1", "", "cpu=8 memory=64Gi nvidia.com/gpu=1")
	pod.Namespace = namespace
	pod.Labels = map[string]string{"aiinfra.internal/spec": specName}
	return pod
}

func TestAPlanNamesThePodsThatUseASpec(t *testing.T) {
	t.Parallel()
	for form, changes := range map[string][][3]string{
		wholeCatalog: {{"cpu = 8", "cpu = 7", "changed"}, {"cpu = 8", "cpu = 8, enabled = false", "disabled"}, {"lab = {}", `lab = { specs = ["large"] }`, "removed"}},
		allThree:     {{"cpu         = 8", "cpu = 7", "change"}, {"# spec", "enabled = false", "change"}, {association, "", "removed"}},
	} {
		w := terraform(t).Configure(onLab, form)
		w.Write("lab.json", dump(t, gpuNodes(), labelledPod("team-a", "train-0", "small"), labelledPod("team-a", "train-1", "small"), labelledPod("team-b", "eval", "small"), labelledPod("team-b", "other", "large")))
		w.Apply().Silent()
		for _, change := range changes {
			warnings := w.Configure(onLab, form).Edit("main.tf", change[0], change[1]).Plan().Warns(change[2], "keep their size", "3 running pods use it", "team-a: train-0 and train-1", "team-b: eval").Text("warning")
			Equal(t, "lists of pods", strings.Count(warnings, "team-b"), 1)
		}
	}
}

func TestFailOn(t *testing.T) {
	t.Parallel()
	for _, form := range []string{wholeCatalog, allThree} {
		w := terraform(t).Configure(onLab, form)
		w.Apply().Silent()
		nodes := gpuNodes()
		nodes[0].Spec.Unschedulable, nodes[1].Spec.Unschedulable = true, true
		w.Write("lab.json", dump(t, nodes))
		w.Env = append(w.Env, "AIINFRA_FAIL_ON=no_fit")
		w.Plan().Warns("cordoned")
		w.Env = append(w.Env, "AIINFRA_FAIL_ON=no_fit,degraded")
		w.Plan().Fails("cordoned")
		w.Configure(provider("fail_on = []", `snapshot = "lab.json"`), form).Plan().Warns("cordoned")
		w.Edit("main.tf", "[]", `["degarded"]`).Run("validate").Fails(`"degarded" is not a status to fail on; use any of degraded`)
	}
}

func TestTheReportOfACatalog(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		rows := func(name, catalog string) string {
			return fmt.Sprintf("data \"aiinfra_catalog_report\" %q {\n%s\n}\n", name, catalog) +
				output(name, fmt.Sprintf(`[for r in data.aiinfra_catalog_report.%s.rows : [r.spec, r.cluster, r.status, r.max_instances, r.running_pods, r.fix]]`, name))
		}
		const stored = `[["large", "lab", "fits", 2, 0, null], ["small", "lab", "fits", 16, 1, null]]`
		w.Write("lab.json", dump(t, gpuNodes(), labelledPod("team-a", "train-0", "small")))
		w.Configure(onLab, wholeCatalog, rows("stored", "depends_on = ["+catalogAddress+"]"), rows("resource", "catalog = "+catalogAddress),
			rows("proposed", `catalog = { specs = { big = { cpu = 65 }, tiny = { cpu = 1 } }, clusters = { lab = {} } }`)).Apply().Silent().
			Output("stored", stored).Output("resource", stored).
			Output("proposed", `[["big", "lab", "no_fit", 0, 0, "cpu = 64 fits both nodes."], ["tiny", "lab", "fits", 128, 0, null]]`)
		w.Edit("main.tf", "{ lab = {} } }", "{ lbs = {} } }").Plan().Fails(`no cluster named "lbs". It has lab`)
	})
}
