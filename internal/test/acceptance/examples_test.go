package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// exampleCluster has the nodes and pods that the examples' own dump holds.
func exampleCluster(t *testing.T) *ControlPlane {
	var saved struct{ Items []json.RawMessage }
	Must(t, json.Unmarshal([]byte(ReadFile(t, Path("examples", "getting-started", "nodes.json"))), &saved))
	c := cluster(t)
	for _, item := range saved.Items {
		var node corev1.Node
		var pod corev1.Pod
		Must(t, json.Unmarshal(item, &node))
		if node.Kind == "Node" {
			c.AddNodes(t, &node)
			continue
		}
		Must(t, json.Unmarshal(item, &pod))
		running := Pod(pod.Name, pod.Spec.NodeName, "DaemonSet", "")
		running.Spec.Containers[0].Resources = pod.Spec.Containers[0].Resources
		c.AddPods(t, running)
	}
	return c
}

// example is a copy of one, in a home whose kubeconfig is c's.
func example(t *testing.T, cli, name string, c *ControlPlane) *Workspace {
	w := workspace(t, cli)
	Must(t, os.CopyFS(w.Dir, os.DirFS(Path("examples", name))))
	if c != nil {
		w.Env = append(w.Env, "HOME="+filepath.Dir(filepath.Dir(WriteFile(t, filepath.Join(t.TempDir(), ".kube", "config"), ReadFile(t, c.Kubeconfig)))))
	}
	return w
}

func addExamples(t *testing.T, w *Workspace, pattern string) (added []string) {
	paths, err := filepath.Glob(Path("examples", pattern))
	Must(t, err)
	for _, path := range paths {
		added = append(added, filepath.Base(filepath.Dir(path))+"-"+filepath.Base(path))
		w.Write(added[len(added)-1], ReadFile(t, path))
	}
	Equal(t, "examples match "+pattern, len(added) > 0, true)
	return added
}

func TestReferenceExamples(t *testing.T) {
	t.Parallel()
	c := exampleCluster(t)
	c.StartScheduler(t)
	w := example(t, "terraform", "provider", c)
	w.Run("validate").Silent()
	w.Edit("provider.tf", `config_context = "prod"`, "").
		Edit("provider.tf", `region = "bj"`, fmt.Sprintf("snapshot = %q", Path("examples", "demo", "pool.json"))).
		Edit("provider.tf", `region = "cn-wulanchabu"`, fmt.Sprintf("snapshot = %q", Path("examples", "demo", "plan.json")))
	w.Write("specs.csv", ReadFile(t, Path("examples", "from-spreadsheet", "specs.csv")))
	w.Write("lab.json", ReadFile(t, Path("examples", "getting-started", "nodes.json")))
	w.Write("train.yaml", ReadFile(t, Path("examples", "data-sources", "aiinfra_workload_fit", "train.yaml")))
	addExamples(t, w, "resources/*/resource.tf")
	w.Apply().Silent()
	t.Cleanup(func() { w.Apply("-destroy", "-target=aiinfra_admission_policy.prod").OK() })

	for _, pattern := range []string{"resources/*/import-by-string-id.tf", "resources/*/import-by-identity.tf"} {
		Must(t, os.Remove(w.Path("terraform.tfstate")))
		imports := append(addExamples(t, w, pattern), addExamples(t, w, "resources/aiinfra_catalog/import-by-string-id.tf")...)
		for address, action := range w.Apply().OK().Changes {
			Equal(t, address, action, "import")
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(imports))) {
			Must(t, os.Remove(w.Path(name)))
		}
	}

	for _, pattern := range []string{"data-sources/*/*.tf", "functions/*/*.tf", "actions/*/*.tf", "launcher/*.tf"} {
		addExamples(t, w, pattern)
	}
	w.Apply().Silent().Output("clusters_by_spec", `{"a100-1x": ["prod"]}`).Output("cards_by_stage", "[8]").Output("plan_ids", "[189]").
		Output("status_by_offer", `{"a100-1x on prod": "fits", "gpu-1x on lab": "fits", "gpu-1x on prod": "fits", "gpu-8x on prod": "fits"}`).
		Output("sizes", `["1 x a100-sxm4-80gb, 15 CPU, 121Gi", "8 x a100-sxm4-80gb, 122 CPU, 975Gi"]`).
		Output("free_cards", `{"cce-ycfzg3te": 16, "lab": 16, "prod": 16}`).Output("name", `"a100-2x-30c-240g"`).Output("bytes", "137438953472")
	Contains(t, w.Text("output", "advice"), "Only 14 of 16 cards")
	Contains(t, w.Apply("-invoke=action.aiinfra_test_job.a100_1x").OK().Raw, "was bound to node")

	launched := submit(t, c, "Job", w.Text("output", "-raw", "job"), "create", "--dry-run=server")
	labelled := submit(t, c, "Job", workloadYAML("Job", "train", "a100-1x", "", "containers: [{name: train, image: none}]"), "create", "--dry-run=server")
	sameSettings(t, "the launcher's Job and a labelled one", launched.Spec, labelled.Spec)
}

func TestTheMoveToACatalog(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Write("lab.json", ReadFile(t, Path("examples", "getting-started", "nodes.json")))
		var singles string
		for _, name := range []string{"spec_metric", "resource_spec", "cluster_association"} {
			singles += ReadFile(t, Path("examples", "resources", "aiinfra_"+name, "resource.tf"))
		}
		onProd := strings.Replace(onLab, `"lab"`, `"prod"`, 1)
		w.Configure(onProd, singles).Apply().Silent()
		Equal(t, "the catalog's change", w.Configure(onProd, ReadFile(t, Path("examples", "move-to-catalog", "move.tf"))).Apply().OK().Changes["aiinfra_catalog.moved"], "import")
		w.Plan().Silent().Plans()
	})
}

func TestWholeExamples(t *testing.T) {
	t.Parallel()
	for name, published := range map[string]string{
		"from-nodes":       "a100-sxm4-80gb-4x 61 487Gi NVIDIA-A100-SXM4-80GB 4 true",
		"from-spreadsheet": "a100-8x 120 960Gi a100 8 true",
	} {
		for _, cli := range []string{"terraform", "tofu"} {
			c := exampleCluster(t)
			w := example(t, cli, name, c)
			w.Apply().Silent()
			w.Plan().Silent().Plans()
			Contains(t, c.Kubectl(t, "get", "publishedspecs"), published)
		}
	}
}

func TestJupyterHubsProfilesGetTheirSpecs(t *testing.T) {
	t.Parallel()
	c := exampleCluster(t)
	w := example(t, "terraform", "jupyterhub", c)
	w.Apply().Silent()
	t.Cleanup(func() { w.Destroy().OK() })
	values := FromYAML[struct {
		Singleuser struct {
			ProfileList []struct {
				Override struct {
					Labels map[string]string `json:"extra_labels"`
				} `json:"kubespawner_override"`
			}
		}
	}](t, w.Text("output", "-raw", "values"))
	var sizes []string
	for _, profile := range values.Singleuser.ProfileList {
		pod := Pod("jupyter", "", "", "memory=1G")
		pod.Labels = profile.Override.Labels
		admitted, err := c.Admin.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		Must(t, err)
		sizes = append(sizes, string(kube.Encode(admitted.Spec.Containers[0].Resources.Requests)))
	}
	Equal(t, "requests", sizes, []string{`{"cpu":"2","memory":"8Gi"}`, `{"cpu":"15","memory":"120Gi","nvidia.com/gpu":"1"}`})
}
