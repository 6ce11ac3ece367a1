package acceptance

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func fitOf(name, spec string) string {
	return fmt.Sprintf("data \"aiinfra_spec_fit\" %q {\ncluster = \"lab\"\nspec = %s\n}\n", name, spec) +
		output(name, fmt.Sprintf(`{ for k, v in data.aiinfra_spec_fit.%s : k => v if v != null && !contains(["spec", "cluster", "reasons", "limited_by", "max_instances_scaled"], k) }`, name))
}

// Each status, first for a new association and then for one that is unchanged.
func TestEachStatusAtPlan(t *testing.T) {
	t.Parallel()
	cordoned := gpuNodes()[:1]
	cordoned[0].Spec.Unschedulable = true
	for status, test := range map[string]struct {
		nodes                []*corev1.Node
		cluster              string
		whenNew, whenApplied string
	}{
		"fits":       {nodes: gpuNodes()},
		"stranded":   {nodes: []*corev1.Node{Node("n", "cpu=60 memory=512Gi nvidia.com/gpu=8", gpuNodes()[0].Labels)}, whenNew: "strands 1 card"},
		"declared":   {cluster: `node_templates = "templates.json"`, whenNew: "not there yet"},
		"unverified": {nodes: gpuNodes(), cluster: `unreported_keys = ["nvidia.com/gpu"]`, whenNew: "could not be fully checked"},
		"degraded":   {nodes: cordoned, whenNew: "gpu-1 is cordoned", whenApplied: "gpu-1 is cordoned"},
	} {
		t.Run(status, func(t *testing.T) {
			t.Parallel()
			w := terraform(t).Configure(provider("strict = true", "snapshot = \"lab.json\"\n"+test.cluster), allThree)
			w.Write("lab.json", dump(t, test.nodes))
			w.Write("templates.json", dump(t, gpuNodes()))
			for _, step := range []struct {
				result  *Result
				warning string
			}{{w.Apply(), test.whenNew}, {w.Plan().Plans(), test.whenApplied}} {
				if step.warning == "" {
					step.result.Silent()
				} else {
					step.result.Warns(step.warning)
				}
			}
		})
	}
}

func TestLostCapacityBlocksOnlyChangedDemand(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		const misfit = `Spec "small" fits no node of cluster "lab"`
		with := func(spec, association string) *Workspace {
			return w.Configure(onLab, allThree).Edit("main.tf", "# spec", spec).Edit("main.tf", "# association", association)
		}
		with("", "min_instances = 2").Apply().Silent()
		w.Write("lab.json", dump(t, nil))
		w.Plan().Warns(misfit).Plans()
		w.Env = append(w.Env, "AIINFRA_STRICT=true")
		w.Plan().Fails(misfit)
		w.Env = w.Env[:len(w.Env)-1]

		with(`description = "new"`, "").Edit("main.tf", "64Gi", "65536Mi").Plan().Warns(misfit)
		with("", "min_instances = 3").Plan().Fails(misfit)
		with(`tolerations = ["a"]`, "").Plan().Fails(misfit)
		with("", `node_selector = { zone = "a" }`).Plan().Fails(misfit)
		with("enabled = false", "").Apply().OK()
		w.Plan().Silent().Plans()
		with("", "").Plan().Fails(misfit)
		with("", `on_mismatch = "warn"`).Apply().Warns(misfit)
		with("", "").Plan().Fails(misfit)
		with("", `on_mismatch = "warn"`).Destroy().OK()
	})
}

func TestOverridesServeAClusterWithOtherKeys(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		w.Write("lab.json", dump(t, []*corev1.Node{Node("n", "cpu=64 memory=512Gi nvidia.com/gpu.shared=8", nil)}))
		w.Configure(onLab, allThree, `resource "aiinfra_spec_metric" "shared" {
		  name        = "shared"
		  k8s_key     = "nvidia.com/gpu.shared"
		  max_per_pod = 1
		}`, output("settings", "jsondecode("+associationAddress+".pod_settings_json)")).
			Edit("main.tf", "# spec", "extra_resources = { \"rdma/hca\" = 1 }\nnode_selector = { zone = \"a\" }\ntolerations = [\"a\"]").
			Plan().Fails("No node has nvidia.com/gpu", "No node has rdma/hca")
		w.Edit("main.tf", "# association", "accelerator = aiinfra_spec_metric.shared\nextra_resources = {}\nnode_selector = {}\ntolerations = [\"b=c:NoExecute\"]")
		requests := `{"cpu": "8", "memory": "64Gi", "nvidia.com/gpu.shared": "1"}`
		w.Apply().Silent().Output("settings", `{"resources": {"requests": `+requests+`, "limits": `+requests+`}, "nodeSelector": {}, "affinity": {},
		  "volumes": [], "volumeMounts": [], "tolerations": [{"key": "b", "operator": "Equal", "value": "c", "effect": "NoExecute"}]}`)
		w.Text("state", "rm", associationAddress)
		w.Text("import", associationAddress, "lab/small")
		w.Plan().Silent().Plans()
		w.Edit("main.tf", "cpu         = 8", "cpu = 8\naccelerator_count = 2").Plan().Fails("max_per_pod is 1", "accelerator_count = 1 fits")
	})
}

func TestSpecFit(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		nodes := gpuNodes()
		nodes[1].Spec.Taints = []corev1.Taint{{Key: "nvidia.com/gpu", Effect: corev1.TaintEffectNoSchedule}}
		w.Write("lab.json", dump(t, nodes, Pod("agent", "gpu-1", "DaemonSet", "cpu=4"), Pod("job", "gpu-2", "Job", "nvidia.com/gpu=5")))
		w.Configure(provider("", "snapshot = \"lab.json\"\ntolerate_extended_resources = true\npod_overhead = { memory = \"1Gi\" }"), metric, smallSpec,
			fitOf("resource", specAddress), fitOf("literal", `{ cpu = "100 vCPU", tolerations = ["nvidia.com/gpu"] }`)).Apply().Silent().
			Output("resource", `{"status": "fits", "max_instances": 14, "available_instances": 10, "stranded_accelerators": 2,
			  "limiting_resource": "memory", "suggested_cpu": "7", "suggested_memory": "63Gi"}`).
			Output("literal", `{"status": "no_fit", "max_instances": 0, "available_instances": 0, "stranded_accelerators": 0,
			  "limiting_resource": "cpu", "suggested_cpu": "64", "suggested_memory": "511Gi"}`)
	})
}

func TestBadInputIsRefusedAtItsAttribute(t *testing.T) {
	offline(t, func(t *testing.T, w *Workspace) {
		spec := func(arguments string) string {
			return "resource \"aiinfra_resource_spec\" \"N\" {\nname = \"x\"\n" + arguments + "\n}"
		}
		card := "accelerator = { name = \"a\", k8s_key = \"a.com/b\" }\n"
		fit := func(spec string) string {
			return "data \"aiinfra_spec_fit\" \"N\" {\ncluster = \"lab\"\nspec = " + spec + "\n}"
		}
		// Each block has one fault. The key is the line that the error must point at, a bar, and what it must say.
		cases := map[string]string{
			`memory = "128GB"|write "128Gi"`:                      spec(`memory = "128GB"`),
			`memory = 128|write "128Gi" or "128Mi"`:               spec(`memory = 128`),
			`cpu = ""|It is empty`:                                spec(`cpu = ""`),
			`cpu = 0|not more than zero`:                          spec(`cpu = 0`),
			`accelerator_count = 0.5|MIG slice`:                   spec(card + `accelerator_count = 0.5`),
			`accelerator_count = 0|out of range`:                  spec(card + `accelerator_count = 0`),
			`accelerator_count = 2|set accelerator`:               spec("cpu = 1\naccelerator_count = 2"),
			`tolerations = ["a:noschedule"]|try "a:NoSchedule"`:   spec("cpu = 1\ntolerations = [\"a:noschedule\"]"),
			`extra_resources = { gpu = 1 }|no vendor prefix`:      spec(`extra_resources = { gpu = 1 }`),
			`shared_memory = "2Gi"|counts inside memory`:          spec("memory = \"1Gi\"\nshared_memory = \"2Gi\""),
			`cpu_limit = 1|below the request`:                     spec("cpu = 2\ncpu_limit = 1"),
			`memory_limit = "1Gi"|set memory too`:                 spec("cpu = 2\nmemory_limit = \"1Gi\""),
			`runtime_class = "a b"|not a Kubernetes name`:         spec("cpu = 2\nruntime_class = \"a b\""),
			`scenarios = ["train"]|one of training`:               spec("cpu = 1\nscenarios = [\"train\"]"),
			`resource "aiinfra_resource_spec"|asks for nothing`:   spec(""),
			`name = "A100_1x"|try "a100-1x"`:                      "resource \"aiinfra_spec_metric\" \"N\" {\nname = \"A100_1x\"\nk8s_key = \"a.com/b\"\n}",
			`on_mismatch = "ignore"|neither "error" nor "warn"`:   "resource \"aiinfra_cluster_association\" \"N\" {\nspec = { name = \"x\", cpu = 1 }\ncluster = \"lab\"\non_mismatch = \"ignore\"\n}",
			`memroy|the nearest is "memory"`:                      fit(`{ cpu = 1, memroy = "1Gi" }`),
			`selector_value |the nearest is "selector_values"`:    fit(`{ accelerator = { k8s_key = "a.com/b", selector_value = ["x"] } }`),
			`{ accelerator = "a100" }|a whole metric, not a name`: fit(`{ accelerator = "a100" }`),
			`{ cpu = [1] }|must be a string`:                      fit(`{ cpu = [1] }`),
		}
		blocks := []string{onLab, `variable "late" {}`, spec("cpu = var.late\nshared_memory = \"1Gi\"\nmemory = var.late\naccelerator = var.late\naccelerator_count = 2")}
		for _, block := range cases {
			blocks = append(blocks, strings.Replace(block, `"N"`, fmt.Sprintf(`"n%d"`, len(blocks)), 1))
		}
		result := w.Configure(blocks...).Run("validate").Fails()
		Equal(t, "number of errors", len(result.Diagnostics), len(cases))
		for key := range cases {
			line, message, _ := strings.Cut(key, "|")
			var atLine string
			for _, diagnostic := range result.Diagnostics {
				if strings.Contains(diagnostic.Snippet.Code, line) {
					atLine += diagnostic.Detail
				}
			}
			Contains(t, atLine, message)
		}
	})
}

func TestBadProviderConfiguration(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	for message, configuration := range map[string]string{
		"does not say how to reach it":       provider("", `config_context = "prod"`),
		"both a snapshot and a connection":   provider("", "snapshot = \"lab.json\"\n"+nowhere),
		"cannot hold a catalog":              provider(catalogInLab, `snapshot = "lab.json"`),
		`No cluster block is named "prod"`:   provider(`catalog_cluster = "prod"`, nowhere),
		`also named "lab"`:                   provider("cluster {\nname = \"lab\"\n"+nowhere+"\n}", nowhere),
		`write "1Gi"`:                        provider("", nowhere+"\npod_overhead = { memory = \"1GB\" }"),
		"is not a region":                    provider(`aihc { region = "bj.example.invalid/" }`, nowhere),
		`Did you mean cluster = "lab"?`:      onLab + strings.Replace(fitOf("typo", "{ cpu = 1 }"), `"lab"`, `"lba"`, 1),
		"main.tf cannot be used":             provider("", `snapshot = "main.tf"`),
		"absent.json cannot be used":         provider("", "snapshot = \"lab.json\"\nnode_templates = \"absent.json\""),
		"not a pod with a service account":   provider("", "in_cluster = true"),
		"the kubeconfig cannot be read":      provider("", `config_path = "absent"`),
		"names no server for its current co": provider("", `config_path = "empty"`),
	} {
		w.Write("empty", "")
		w.Configure(configuration, allThree).Plan().Fails(message)
	}
}

// The counts in cases.json are the pods that kube-scheduler bound on real nodes' figures.
func TestRealNodes(t *testing.T) {
	path := Outside(t, "nodes", "cases.json")
	offline(t, func(t *testing.T, w *Workspace) {
		type verdict struct {
			Status    string `json:"status"`
			Max       int    `json:"max_instances"`
			Available int    `json:"available_instances"`
		}
		var cases []struct {
			verdict
			Name, Nodes string
			Spec        json.RawMessage
			Pods        []*corev1.Pod
		}
		Must(t, json.Unmarshal([]byte(ReadFile(t, path)), &cases))
		var clusters, checks string
		for i, c := range cases {
			name := fmt.Sprintf("case%d", i)
			nodes := ReadFile(t, filepath.Join(filepath.Dir(path), c.Nodes))
			w.Write(name+".json", nodes+dump(t, nil, c.Pods...))
			clusters += fmt.Sprintf("cluster {\nname = %q\nsnapshot = \"%[1]s.json\"\n}\n", name)
			checks += strings.Replace(fitOf(name, string(c.Spec)), `"lab"`, `"`+name+`"`, 1)
		}
		result := w.Configure(provider(clusters, nowhere), checks).Apply().Silent()
		Equal(t, "there are cases", len(cases) > 0, true)
		for i, c := range cases {
			var got verdict
			result.Decode(fmt.Sprintf("case%d", i), &got)
			Equal(t, c.Name, got, c.verdict)
		}
	})
}

func TestOnlyAFractionOfACardGetsAdviceOnMIG(t *testing.T) {
	t.Parallel()
	result := terraform(t).Configure(onLab, allThree).Edit("main.tf", "# association", "min_instances = 1.5").
		Edit("main.tf", "# spec", `extra_resources = { "rdma/hca" = 0.5 }`).Run("validate").Fails("0.5 is not a whole number")
	Lacks(t, result.Raw, "MIG")
	result = terraform(t).Configure(onLab, allThree).Edit("main.tf", "# association", "min_instances = 1.5").Run("validate").Fails(`"1.5" is not a whole number`)
	Lacks(t, result.Raw, "MIG")
}
