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

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/testenv"
)

// exampleCluster has the nodes and pods that the examples' own dump holds.
func exampleCluster(t *testing.T) *ControlPlane {
	var saved struct{ Items []json.RawMessage }
	Must(t, json.Unmarshal([]byte(ReadFile(t, Path("examples", "getting-started", "nodes.json"))), &saved))
	c := cluster(t)
	for _, item := range saved.Items {
		var node corev1.Node
		var pod corev1.Pod
		if Must(t, json.Unmarshal(item, &node)); node.Kind == "Node" {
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
	c := exampleCluster(t)
	c.StartScheduler(t)
	w := example(t, "terraform", "provider", c)
	w.Run("validate").Silent()
	w.Edit("provider.tf", `config_context = "prod"`, "").
		Edit("provider.tf", `region = "bj"`, fmt.Sprintf("snapshot = %q", Path("examples", "demo", "pool.json"))).
		Edit("provider.tf", `region = "cn-wulanchabu"`, fmt.Sprintf("snapshot = %q", Path("examples", "demo", "plan.json")))
	w.Write("specs.csv", ReadFile(t, Path("examples", "from-spreadsheet", "specs.csv")))
	addExamples(t, w, "resources/*/resource.tf")
	w.Apply().Silent()
	t.Cleanup(func() { w.Apply("-destroy", "-target=aiinfra_admission_policy.prod").OK() })

	for _, pattern := range []string{"resources/*/import-by-string-id.tf", "resources/*/import-by-identity.tf"} {
		Must(t, os.Remove(w.Path("terraform.tfstate")))
		imports := addExamples(t, w, pattern)
		for address, action := range w.Apply().OK().Changes {
			Equal(t, address, action, "import")
		}
		for _, name := range imports {
			Must(t, os.Remove(w.Path(name)))
		}
	}

	for _, pattern := range []string{"data-sources/*/*.tf", "functions/*/*.tf", "actions/*/*.tf", "launcher/*.tf"} {
		addExamples(t, w, pattern)
	}
	w.Apply().Silent().Output("clusters_by_spec", `{"a100-1x": ["prod"]}`).Output("cards_by_stage", "[8]").Output("plan_ids", "[189]").
		Output("sizes", `["1 x a100-sxm4-80gb, 15 CPU, 121Gi", "8 x a100-sxm4-80gb, 122 CPU, 975Gi"]`).
		Output("free_cards", `{"cce-ycfzg3te": 16, "lab": null, "prod": 16}`).Output("name", `"a100-2x-30c-240g"`).Output("bytes", "137438953472")
	Contains(t, w.Text("output", "advice"), "Only 14 of 16 cards")
	Contains(t, w.Apply("-invoke=action.aiinfra_test_job.a100_1x").OK().Raw, "was bound to node")

	launched := submit(t, c, "Job", w.Text("output", "-raw", "job"), "create", "--dry-run=server")
	labelled := submit(t, c, "Job", manifest("Job", "train", "a100-1x", "", "containers: [{name: train, image: none}]"), "create", "--dry-run=server")
	sameSettings(t, "the launcher's Job and a labelled one", launched.Spec, labelled.Spec)
}

func TestWholeExamples(t *testing.T) {
	for name, published := range map[string]string{
		"getting-started":  "No resources found",
		"from-nodes":       "a100-sxm4-80gb-4x 61 487Gi a100-sxm4-80gb 4 true",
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

func TestTheCIRepository(t *testing.T) {
	c := exampleCluster(t)
	check := example(t, "terraform", "ci-repository", nil)
	root := check.Dir
	deploy := *check
	check.Dir, deploy.Dir = filepath.Join(root, "check"), filepath.Join(root, "deploy")
	deploy.Env = append(slices.Clone(check.Env), "KUBE_CONFIG_PATH="+c.Kubeconfig, "TF_VAR_kubeconfig="+c.Kubeconfig)
	for _, w := range []*Workspace{check, &deploy} {
		w.Install(Mirror(t, map[string]string{"terraform.local/aiinfra/aiinfra/0.1.0": providerBinary(t)}))
		w.Text("init")
	}

	check.Plan().Silent()
	deploy.Apply().Silent()
	Equal(t, "specs in the cluster", strings.Count(c.Kubectl(t, "get", "resourcespecs,publishedspecs", "-o", "name"), "\n"), 4)
	deploy.Env = append(deploy.Env, "AIINFRA_STRICT=true")
	deploy.Plan("-detailed-exitcode").Silent()
	c.DeleteAll(t, "/api/v1/nodes")
	deploy.Plan("-detailed-exitcode").Fails("fits no node")
	check.Edit("../catalog/main.tf", "cpu = 122", "cpu = 128").Plan().Fails("cpu = 122 fits both nodes")
}
