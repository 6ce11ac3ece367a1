package acceptance

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestWhatIsPassedMustAgreeWithTheCatalog(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().Silent()
		w.Edit("main.tf", "= aiinfra_resource_spec.small", `= { name = "small", cpu = 4, memory = "64Gi", accelerator = aiinfra_spec_metric.a100 }`).
			Apply().Fails(`Spec "small" differs from the catalog`, "in cpu", "Use a reference")
		w.Edit("main.tf", "cpu = 4", `cpu = "8000m"`).Apply().Silent()

		w.Configure(onLab, allThree, `resource "aiinfra_resource_spec" "other" {
		  name        = "other"
		  accelerator = { name = "h100", k8s_key = "nvidia.com/gpu" }
		}`).Apply().Fails(`Metric "h100" is not in the catalog`, "Use a reference")
		w.Edit("main.tf", "h100", "a100").Apply().Fails(`Metric "a100" differs from the catalog`, "selector_key, selector_values")
		Equal(t, "state", w.State(), allAddresses)
	})
}

func TestAMetricInUseCanBeReplaced(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		w.Edit("main.tf", `name            = "a100"`, `name = "ampere"`).Apply().
			Warns(`Metric "a100" was deleted while in use`, "small").
			Plans(metricAddress+" replace", specAddress+" update", associationAddress+" update")
		Contains(t, w.Read(specFile), "name: ampere")
		w.Plan().Silent().Plans()
	})
}

func TestAnAssociationHoldsTheSpecThatItAccepted(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		accepted := output("cpu", associationAddress+".spec.cpu")
		w.Configure(onLab, allThree, accepted).Apply().OK()
		w.Edit("main.tf", "cpu         = 8", "cpu = 100").Apply("-target", specAddress).
			Warns(`Spec "small" changes while it is offered on lab`, `would no longer fit "lab"`, "cpu = 8 fits both nodes")
		w.Apply("-refresh-only").Output("cpu", `"8"`)

		w.Text("state", "rm", associationAddress)
		w.Text("import", associationAddress, "lab/small")
		w.Apply("-refresh-only").Output("cpu", `"8"`)
		w.Plan().Fails(`Spec "small" fits no node of cluster "lab"`)
	})
}

func TestAnAssociatedSpecCannotBeDeleted(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		w.Text("state", "rm", associationAddress)
		w.Configure(onLab, metric).Apply().Fails(`Spec "small" is still associated`, "offered on lab", `"lab/small"`)
		Contains(t, w.Read(specFile), "associations:")
	})
}

func TestAnAssociationFollowsItsSpec(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		w.Apply("-replace", specAddress).Silent().Plans(specAddress+" replace", associationAddress+" replace")
		w.Edit("main.tf", "# spec", `description = "new"`).Apply().Silent().Plans(specAddress+" update", associationAddress+" update")
		w.Edit("main.tf", `name        = "small"`, `name = "tiny"`).Apply().Silent().Plans(specAddress+" replace", associationAddress+" replace")

		w.Edit("main.tf", "= aiinfra_resource_spec.small", "= terraform_data.spec.output")
		w.Write("data.tf", `resource "terraform_data" "spec" { input = aiinfra_resource_spec.small }`)
		w.Apply().Warns("at apply").Plans("terraform_data.spec create", associationAddress+" replace")
		w.Plan().Silent().Plans()
		w.Destroy().Silent()
		Equal(t, "files", filesIn(t, w.Path("aiinfra-catalog")), []string{".gitignore", ".lock", "catalog.yaml"})
	})
}

func TestADataSourceStandsInForTheResource(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, metric, smallSpec, `
		resource "terraform_data" "trigger" { input = 1 }
		data "aiinfra_spec_metric" "a100" { name = aiinfra_spec_metric.a100.name }
		data "aiinfra_resource_spec" "small" {
		  name       = "small"
		  depends_on = [aiinfra_resource_spec.small, terraform_data.trigger]
		}
		resource "aiinfra_cluster_association" "lab" {
		  spec        = data.aiinfra_resource_spec.small
		  accelerator = data.aiinfra_spec_metric.a100
		  cluster     = "lab"
		}`, output("requests", "data.aiinfra_resource_spec.small.requests")).
			Apply().Output("requests", `{"cpu": "8", "memory": "64Gi", "nvidia.com/gpu": "1"}`)
		w.Plan().Silent().Plans()
		// Read only at apply, it is unknown but for its name. That is no reason to replace the association.
		w.Edit("main.tf", "input = 1", "input = 2").Apply().Plans("terraform_data.trigger update", associationAddress+" update")
		w.Write("typo.tf", `data "aiinfra_resource_spec" "typo" { name = "smal" }`)
		w.Plan().Fails(`Spec "smal" is not in the catalog`, `Did you mean "small"?`)
	})
}

func TestCreatingWhatExistsShowsTheImportBlock(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		for address, id := range map[string]string{metricAddress: "a100", specAddress: "small", associationAddress: "lab/small"} {
			w.Text("state", "rm", address)
			if address == specAddress {
				w.Apply("-target", address).Fails("already exists", "to = "+address, `id = "small"`, "create_before_destroy")
			} else {
				w.Apply().Fails("already exists", `id = "`+id+`"`)
			}
			w.Write("import.tf", "import {\nto = "+address+"\nid = \""+id+"\"\n}")
			w.Apply().Silent().Plans(address + " import")
			w.Write("import.tf", "")
		}
	})
}

func TestAWriteFailsOverSomeoneElsesChange(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, metric, smallSpec).Apply().OK()
		w.Edit("main.tf", "cpu         = 8", "cpu = 4").Plan("-out", "plan").OK()
		w.Edit(specFile, "64Gi", "32Gi").Run("apply", "plan").Fails(`Spec "small" was changed by someone else`, "in memory")
		Contains(t, w.Read(specFile), "32Gi", `cpu: "8"`)

		// The same value in another spelling is no change, and fields from a later release are kept.
		w.Edit(specFile, "32Gi", "65536Mi").Edit(specFile, "spec:\n  accelerator:\n", "spec:\n  future: [1, 2]\n  accelerator:\n    later: true\n")
		w.Apply("-refresh=false").Silent()
		Contains(t, w.Read(specFile), `cpu: "4"`, "future: - 1 - 2", "later: true")
		Lacks(t, w.Read("terraform.tfstate"), "uid", "resourceVersion")
	})
}

func TestDriftIsPlannedAndRepaired(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		clean := w.Read(specFile)
		w.Edit(specFile, "64Gi", "65536Mi").Plan().Silent().Plans()
		w.Edit(specFile, "minInstances: 1", "minInstances: 2").Edit("aiinfra-catalog/specmetrics/a100.yaml", "NVIDIA-A100", "T4")
		w.Apply().Plans(metricAddress+" update", associationAddress+" update")
		w.Write(specFile, strings.ReplaceAll(clean, `cpu: "8"`, "cpu: 2"))
		w.Apply().Plans(specAddress+" update", associationAddress+" update")
		Must(t, os.Remove(w.Path(specFile)))
		w.Apply().Plans(specAddress+" create", associationAddress+" create")
		w.Plan().Silent().Plans()
	})
}

func TestOnlyTheRightCatalogCanSayNotFound(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		whole := w.Read(specFile)
		for _, damaged := range []string{"", "<<<<<<< HEAD\n" + whole, strings.ReplaceAll(whole, "64Gi", "64GB"), "kind: Pod"} {
			w.Write(specFile, damaged)
			w.Apply().Fails(specFile + " is damaged")
			Equal(t, "the file", w.Read(specFile), damaged)
		}
		w.Edit("aiinfra-catalog/catalog.yaml", "id: ", "id: other-").Apply().Fails("A different catalog", "terraform state rm")
		Must(t, os.RemoveAll(w.Path("aiinfra-catalog")))
		w.Apply().Fails("The catalog is missing", "catalog_cluster")
		Equal(t, "state", w.State(), allAddresses)
	})
}

func TestAClusterThatIsGoneBlocksOnlyNewDemand(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		w.Configure(`provider "aiinfra" {}`, allThree).Plan().Warns(`Cluster "lab" cannot be refreshed`).Plans()
		w.Edit("main.tf", "# spec", `description = "new"`).Apply().Warns(`Spec "small" is not published on cluster "lab"`)
		w.Edit("main.tf", "cpu         = 8", "cpu = 4").Plan().Fails(`Spec "small" cannot be checked on cluster "lab"`)
		w.Edit("main.tf", "cpu = 4", "cpu = 8").Destroy().Warns("kubectl delete publishedspec small")
		Equal(t, "state", w.State(), nil)
	})
}

func TestPlanWritesNothingAndAssumesNothing(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Plan().Silent()
		Equal(t, "files", filesIn(t, w.Dir), []string{"lab.json", "main.tf"})

		unknown := provider("catalog_path = terraform_data.where.output.catalog", "snapshot = terraform_data.where.output.dump") +
			`resource "terraform_data" "where" { input = { catalog = "elsewhere", dump = "lab.json", run = 1 } }`
		w.Configure(unknown, allThree).Edit("main.tf", "cpu         = 8", "cpu = 100").Plan().Warns(`Spec "small" will be checked on cluster "lab" at apply`)
		w.Apply().Fails(`Spec "small" fits no node`)
		w.Configure(unknown, allThree).Apply().OK()
		w.Edit("main.tf", "run = 1", "run = 2").Apply().Warns("The catalog was not refreshed").Plans("terraform_data.where update")

		Must(t, os.Remove(w.Path("elsewhere/.lock")))
		w.Plan().Silent().Plans()
		Equal(t, "files", filesIn(t, w.Path("elsewhere")), []string{".gitignore", "catalog.yaml", "resourcespecs/small.yaml", "specmetrics/a100.yaml"})
		if _, err := os.Stat(w.Path("aiinfra-catalog")); err == nil {
			t.Error("an unknown catalog_path took the default")
		}
	})
}

func TestAnUnknownInputIsCheckedAtApply(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree, `resource "terraform_data" "late" { input = 100 }`)
		w.Edit("main.tf", "cpu         = 8", "cpu = 100").Edit("main.tf", "# spec", "description = terraform_data.late.output").Plan().Fails("fits no node")
		w.Edit("main.tf", "cpu = 100", "cpu = terraform_data.late.output").Plan().Warns("will be checked", "spec.cpu")
		w.Apply().Fails("fits no node")
		Lacks(t, w.Read(specFile), "associations")
	})
}

func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, strings.TrimPrefix(path, dir+"/"))
		}
		return err
	}))
	return files
}

func TestAnImportedAssociationGoesWithItsSpec(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		slow := cluster(t, gpuNodes()...).Proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodDelete {
				time.Sleep(500 * time.Millisecond)
			}
			return false
		})
		live := provider("", fmt.Sprintf("host = %q", slow))
		w.Configure(live, allThree).Apply().OK()
		w.Text("state", "rm", associationAddress)
		w.Text("import", associationAddress, "lab/small")
		w.Configure(live, metric).Apply().Plans(associationAddress+" delete", specAddress+" delete")
	})
}

func TestAMisfitThatWasNeverAppliedSaysHowToDestroy(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		for _, form := range []string{allThree, wholeCatalog} {
			w.Configure(onLab, form).Apply().OK()
			if result := w.Edit("main.tf", `"64Gi"`, `"640Gi"`).Destroy(); !result.Succeeded {
				result.Fails("terraform destroy -refresh=false")
				w.Run("destroy", "-auto-approve", "-refresh=false").OK()
			}
			Equal(t, "state", w.State(), nil)
		}
	})
}

func TestASizeThatWasEditedIntoTheCatalogIsChecked(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(onLab, allThree).Apply().OK()
		w.Edit(specFile, "64Gi", "640Gi").Apply("-refresh-only").OK()
		w.Edit("main.tf", "64Gi", "640Gi").Plan().Fails(`Spec "small" fits no node`)
	})
}

func TestAModuleCanBeTestedWithAMockProvider(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Configure(allThree, wholeCatalog, fitOf("fit", specAddress), `resource "aiinfra_resource_spec" "cpu" {
		  name = "cpu"
		  cpu  = 1
		}
		resource "aiinfra_cluster_association" "cpu" {
		  spec    = aiinfra_resource_spec.cpu
		  cluster = "lab"
		}`)
		w.Write("main.tftest.hcl", `mock_provider "aiinfra" {}
		run "plan" { command = plan }
		run "apply" {
		  assert {
		    condition     = aiinfra_cluster_association.lab.spec.name == "small"
		    error_message = "The spec was not passed on."
		  }
		}`)
		Contains(t, w.Text("test", "-no-color"), "2 passed, 0 failed")
	})
}

func TestArithmeticGivesWhatWasMeant(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		for expression, want := range map[string]string{"1.1 + 2.2": `"3300m"`, "1 + 7 / 1000": `"1007m"`} {
			w.Configure(onLab, allThree, output("cpu", "jsondecode("+associationAddress+".pod_settings_json).resources.requests.cpu")).
				Edit("main.tf", "cpu         = 8", "cpu = "+expression).Edit("main.tf", "# spec", "accelerator_count = (0.1 + 0.2) / 0.3").Apply().Output("cpu", want)
			w.Plan().Plans()
		}
	})
}
