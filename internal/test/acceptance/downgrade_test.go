package acceptance

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var olderRelease = flag.String("older-release", "", "the directory that holds a build of release 0.1.0")

func older(t *testing.T) *Workspace {
	if *olderRelease == "" {
		t.Skip("runs only with -older-release")
	}
	w := NewWorkspace(t, "terraform", *olderRelease)
	w.Write("lab.json", dump(t, gpuNodes()))
	return w
}

func TestOlderReleaseKeepsWhatItDoesNotKnow(t *testing.T) {
	older(t)
	onBothStores(t, func(t *testing.T, s catalogHome) {
		current := terraform(t).Configure(provider(s.settings, s.lab), allThree).
			Edit("main.tf", "# spec", `cpu_limit = 16`).Edit("main.tf", "# association", "namespaces = [\"default\"]\nscheduler_name = \"other\"")
		current.Apply().OK()

		// Another team, still on the older release, offers the same spec elsewhere.
		other := older(t).Configure(provider(s.settings+"\n"+clusterBlock("other", `snapshot = "lab.json"`), s.lab), `data "aiinfra_resource_spec" "small" { name = "small" }`,
			strings.NewReplacer("aiinfra_resource_spec", "data.aiinfra_resource_spec", `cluster = "lab"`, `cluster = "other"`).Replace(association))
		other.Apply().OK()
		other.Destroy().OK()
		current.Plan().Plans()

		// The configuration itself goes back, which takes removing the new arguments.
		back := older(t)
		back.Write("main.tf", current.Read("main.tf"))
		back.Write("terraform.tfstate", current.Read("terraform.tfstate"))
		back.Plan().Fails("Unsupported argument")
		back.Configure(provider(s.settings, s.lab), allThree).Edit("main.tf", "# spec", `description = "edited"`).Apply().OK()
		entry := s.entries(t)[0]
		Equal(t, "what is stored", []string{entry.Description, string(entry.CPULimit), entry.Offers["lab"].Namespaces[0]}, []string{"edited", "16", "default"})
		current.Apply().OK()
		current.Plan().Plans()
	})
}

func TestOlderReleaseStopsAtACatalogInState(t *testing.T) {
	back := older(t).Configure(onLab)
	current := terraform(t).Configure(onLab, wholeCatalog)
	current.Apply().OK()
	back.Write("terraform.tfstate", current.Read("terraform.tfstate"))
	back.Apply().Fails("aiinfra_catalog")
	Equal(t, "state", back.State(), []string{catalogAddress})
}

func TestOlderReleaseReadsANewSnapshot(t *testing.T) {
	back, c := older(t), withQuota(t)
	c.AddPods(t, Pod("agent", "gpu-1", "DaemonSet", "cpu=8"), Pod("job", "gpu-2", "Job", "cpu=8"), Pod("waiting", "", "Job", "cpu=800"))
	back.Write("lab.json", run(t, terraform(t), 0, "snapshot", "--kubeconfig", c.Kubeconfig))
	back.Configure(onLab, fitOf("fit", "{ cpu = 8 }"), output("counts", "[data.aiinfra_spec_fit.fit.max_instances, data.aiinfra_spec_fit.fit.available_instances]")).Apply().Output("counts", "[15, 14]")
}

func TestOlderReleaseAndThePolicy(t *testing.T) {
	back, c := older(t), cluster(t, gpuNodes()...)
	configuration := []string{provider(fmt.Sprintf("catalog_path = %q", t.TempDir()), reaching(c, AdminToken)), allThree, admissionPolicy("")}
	current := terraform(t).Configure(configuration...)
	current.Apply().OK()
	t.Cleanup(func() { current.Destroy().OK() })
	applyAfter := func(w, last *Workspace) {
		w.Write("terraform.tfstate", last.Read("terraform.tfstate"))
		w.Apply().Plans("aiinfra_admission_policy.lab update")
		Eventually(t, "a labelled Job to get its card", func() bool {
			filled, _ := c.TryKubectl(t, workloadYAML("Job", "train", "small", "", "containers: [{name: main, image: none}]"), "create", "--dry-run=server", "-o", "yaml", "-f", "-")
			return strings.Contains(filled, `nvidia.com/gpu: "1"`)
		})
	}
	applyAfter(back.Configure(configuration...), current)
	applyAfter(current, back)
	current.Plan().Plans()
}
