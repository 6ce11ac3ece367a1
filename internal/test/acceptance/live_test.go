package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

func TestPublishingUnderTheLeastRoles(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		token := c.Token(t, "aiinfra-reader", "aiinfra-publisher")
		w.Env = append(w.Env, "TF_LOG=TRACE", "TF_LOG_PATH="+w.Path("trace.log"))
		w.Env = append(w.Env, "TF_VAR_token="+token)
		w.Configure(strings.Replace(provider("", reaching(c, "TOKEN")), `"TOKEN"`, "var.token", 1), `variable "token" { sensitive = true }`,
			allThree, output("published", associationAddress+".published")).Plan().Silent()
		Contains(t, c.Kubectl(t, "get", "publishedspecs"), "No resources found")
		w.Apply().Silent().Output("published", "true")
		Lacks(t, w.Read("trace.log")+w.Read("terraform.tfstate"), token)
		w.Env = append(w.Env, "TF_LOG=", "TF_LOG_PATH=")
		Contains(t, c.Kubectl(t, "get", "publishedspecs", "--token", c.Token(t, "aiinfra-user")), "NAME CPU MEMORY ACCELERATOR CARDS ENABLED", "small 8 64Gi a100 1 true")

		c.Kubectl(t, "patch", "publishedspec", "small", "--type=merge", "-p", `{"spec": {"future": 1, "requests": {"cpu": "1", "a.com/b": "1"}}}`)
		w.Apply().Silent().Plans(associationAddress + " update")
		Equal(t, "the copy", c.Kubectl(t, "get", "publishedspec", "small", "-o", "jsonpath={.spec.future} {.spec.requests}"), `1 {"cpu":"8","memory":"64Gi","nvidia.com/gpu":"1"}`)
		c.Kubectl(t, "delete", "publishedspec", "small")
		w.Apply("-refresh-only").Output("published", "false")
		w.Apply().Plans(associationAddress+" update").Output("published", "true")

		// A repair publishes what was accepted, not what the spec has since become.
		w.Edit("main.tf", "cpu         = 8", "cpu = 100").Apply("-target", specAddress).OK()
		Contains(t, c.Kubectl(t, "get", "publishedspecs"), "small 8 64Gi")
		w.Edit("main.tf", "cpu = 100", "cpu = 8").Destroy().Silent()
		Contains(t, c.Kubectl(t, "get", "publishedspecs"), "No resources found")
	})
}

func TestAnotherCatalogsCopyIsNeverOverwritten(t *testing.T) {
	c := cluster(t, gpuNodes()...)
	first, second := terraform(t), terraform(t)
	second.Configure(provider("", reaching(c, AdminToken)), allThree).Edit("main.tf", "cpu         = 8", "cpu = 4").Apply().OK()
	first.Configure(provider("", reaching(c, AdminToken)), allThree).Plan().Fails("from another catalog", "kubectl delete publishedspec small")

	c.Kubectl(t, "delete", "publishedspec", "small")
	first.Apply().OK()
	second.Apply().Fails("from another catalog")
	second.Destroy().OK()
	Contains(t, c.Kubectl(t, "get", "publishedspecs"), "small 8 64Gi")
}

func TestAnUnreachableClusterIsPublishedToLater(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		w.Configure(provider("", reaching(c, AdminToken)), allThree).Apply().OK()
		w.Edit("main.tf", c.Host, "https://127.0.0.1:1").Plan().Warns(`Cluster "lab" cannot be refreshed`, "connection refused").Plans()
		w.Edit("main.tf", "# spec", `description = "later"`).Apply().Warns("is not published")
		w.Edit("main.tf", "https://127.0.0.1:1", c.Host).Apply().Silent().Plans(associationAddress + " update")
		Contains(t, c.Kubectl(t, "get", "publishedspecs", "-o", "wide"), "later")
		w.Edit("main.tf", c.Host, "https://127.0.0.1:1").Destroy().Warns("kubectl delete publishedspec small")
	})
}

func TestAClusterThatStopsTakingCopiesKeepsItsOldOne(t *testing.T) {
	w := terraform(t).Configure(provider("", reaching(cluster(t, gpuNodes()...), AdminToken)), allThree)
	w.Apply().OK()
	w.Configure(onLab, allThree, `resource "terraform_data" "cpu" { input = 8 }`).Edit("main.tf", "cpu         = 8", "cpu = terraform_data.cpu.output").Apply().OK()
	w.Edit("main.tf", "input = 8", "input = 4").Apply().Warns("its copy stays as it was", "kubectl delete publishedspec small")
	w.Plan().Silent().Plans()
}

func TestReadOnlyCredentials(t *testing.T) {
	c := cluster(t, gpuNodes()...)
	reader := reaching(c, c.Token(t, "aiinfra-reader"))
	w := terraform(t).Configure(provider("", reader), allThree, output("published", associationAddress+".published"))
	w.Apply().Fails(`Cluster "lab" does not let the credentials get publishedspecs`, "Grant them the aiinfra-publisher role")
	Equal(t, "state", w.State(), allAddresses)
	w.Edit("main.tf", reader, reader+"publish = false").Apply().Silent().Output("published", "false")
	w.Plan().Silent().Plans()

	c.Apply(t, `{kind: ClusterRole, apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: nodes-only}, rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}]}`)
	terraform(t).Configure(provider("", reaching(c, c.Token(t, "nodes-only"))+"publish = false"), allThree).
		Plan().Warns("could not be fully checked", "may not list pods", "may not list DeviceClasses")
}

func TestADirectoryCatalogMovesIntoACluster(t *testing.T) {
	t.Parallel()
	onBothCLIs(t, func(t *testing.T, w *Workspace) {
		c := cluster(t, gpuNodes()...)
		w.Configure(provider("", reaching(c, AdminToken)), everyArgument).Apply().OK()
		operator := reaching(c, c.Token(t, "aiinfra-reader", "aiinfra-publisher", "aiinfra-catalog"))
		w.Configure(provider(catalogInLab, operator), everyArgument).Plan().Fails(`The catalog is missing from cluster "lab"`)

		c.Kubectl(t, "apply", "-R", "-f", w.Path("aiinfra-catalog"))
		Must(t, os.RemoveAll(w.Path("aiinfra-catalog")))
		w.Plan().Silent().Plans()
		auditor := reaching(c, c.Token(t, "aiinfra-reader", "aiinfra-catalog-reader", "aiinfra-user"))
		w.Configure(provider(catalogInLab, auditor), everyArgument).Plan().Silent().Plans()

		w.Configure(provider(catalogInLab, operator), allThree).Apply().OK()
		Contains(t, c.Kubectl(t, "get", "resourcespecs"), "small 8 64Gi a100 1 true")
		w.Destroy().Silent()
		Contains(t, c.Kubectl(t, "get", "resourcespecs,specmetrics,publishedspecs"), "No resources found")
	})
}

func TestEachWayToConnect(t *testing.T) {
	c := cluster(t, gpuNodes()...)
	credential := fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, AdminToken)
	proxy, tunnels := TunnelProxy(t, c.Host)
	trusting := fmt.Sprintf("host = %q\ncluster_ca_certificate = %q\n", c.Host, c.CA)
	var clusters, checks string
	ways := map[string]string{
		"kubeconfig":   "config_path = \"~/config\"\nconfig_context = \"test\"",
		"insecure":     fmt.Sprintf("host = %q\ninsecure = true\ntoken = %q", strings.TrimPrefix(c.Host, "https://"), AdminToken),
		"kubeconfigs":  "config_paths = [\"absent\", \"config\"]\nconfig_context_cluster = \"test\"\nconfig_context_auth_info = \"admin\"",
		"local-plugin": trusting + "exec {\napi_version = \"client.authentication.k8s.io/v1\"\ncommand = \"./true\"\n}",
		"certificate":  trusting + fmt.Sprintf("client_certificate = %q\nclient_key = %q", c.ClientCertificate, c.ClientKey),
		"proxy":        reaching(c, AdminToken) + fmt.Sprintf("proxy_url = %q", proxy),
		"exec": trusting + fmt.Sprintf("exec {\napi_version = \"client.authentication.k8s.io/v1\"\ncommand = \"printenv\"\n"+
			"args = [\"CREDENTIAL\"]\nenv = { CREDENTIAL = %q }\n}", credential),
	}
	for name, arguments := range ways {
		clusters += fmt.Sprintf("cluster {\nname = %q\n%s\n}\n", name, arguments)
		checks += strings.Replace(fitOf(name, "{ cpu = 64 }"), `"lab"`, `"`+name+`"`, 1)
	}
	w := terraform(t)
	w.Write("config", ReadFile(t, c.Kubeconfig))
	w.Write("true", "#!/bin/sh\necho '"+credential+"'") // The system has a program of this name too.
	Must(t, os.Chmod(w.Path("true"), 0o755))
	w.Env = append(w.Env, "HOME="+w.Dir)
	unused := c.Proxy(t, func(http.ResponseWriter, *http.Request) bool {
		t.Error("a cluster that nothing needs was contacted")
		return false
	})
	result := w.Configure(provider(clusters, fmt.Sprintf("host = %q", unused)), checks).Apply().Silent()
	for name := range ways {
		var fit struct{ Status string }
		result.Decode(name, &fit)
		Equal(t, name, fit.Status, "fits")
	}
	Equal(t, "the proxy was used", tunnels.Load() > 0, true)
}

// requestLog counts a proxy's requests by method and path.
type requestLog struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (l *requestLog) record(_ http.ResponseWriter, r *http.Request) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.counts == nil {
		l.counts = map[string]int{}
	}
	l.counts[r.Method+" "+r.URL.Path]++
	return false
}

func (l *requestLog) take() map[string]int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	counts := l.counts
	l.counts = nil
	return counts
}

// requestsOfAPlan applies count specs, and returns the requests of the plan after that.
func requestsOfAPlan(t testing.TB, c *ControlPlane, count int) map[string]int {
	var log requestLog
	w := terraform(t).Configure(provider(catalogInLab, fmt.Sprintf("host = %q", c.Proxy(t, log.record))), manySpecs(count, "lab"))
	w.Apply().OK()
	log.take()
	w.Plan().Plans()
	return log.take()
}

func TestAPlanReadsEachSourceOnceInPages(t *testing.T) {
	t.Parallel()
	nodes := gpuNodes()
	for i := range 500 {
		nodes = append(nodes, Node(fmt.Sprintf("cpu-%d", i), "cpu=4 memory=8Gi", nil))
	}
	requests := requestsOfAPlan(t, cluster(t, nodes...), 25)
	Equal(t, "pages of nodes", requests["GET /api/v1/nodes"], 2)
	delete(requests, "GET /api/v1/nodes")
	for request, count := range requests {
		Equal(t, request, count, 1)
	}
	Contains(t, fmt.Sprint(requests), "/pods", "/resourcequotas", "/clusterqueues", "/resourcespecs", "/publishedspecs")
}

func TestPodsAreCountedOverPagesInEitherEncoding(t *testing.T) {
	c := cluster(t, Node("cpu-1", "cpu=10", nil))
	for i := range 5 {
		c.AddPods(t, Pod(fmt.Sprint("job-", i), "cpu-1", "Job", "cpu=1"))
	}
	// inTwos reads the cluster through a proxy that shortens the pages of pods, and alters their requests further.
	inTwos := func(alter func(header http.Header, query url.Values)) *Result {
		host := c.Proxy(t, func(_ http.ResponseWriter, r *http.Request) bool {
			if query := r.URL.Query(); strings.HasSuffix(r.URL.Path, "/pods") {
				query.Set("limit", "2")
				alter(r.Header, query)
				r.URL.RawQuery = query.Encode()
			}
			return false
		})
		return terraform(t).Configure(provider("", fmt.Sprintf("host = %q", host)), fitOf("one", "{ cpu = 1 }"),
			output("free", "data.aiinfra_spec_fit.one.available_instances")).Apply()
	}
	for _, encoding := range []string{"application/vnd.kubernetes.protobuf", "application/json"} {
		var pages atomic.Int32
		inTwos(func(header http.Header, _ url.Values) {
			if strings.Contains(header.Get("Accept"), encoding) {
				pages.Add(1)
			}
			header.Set("Accept", encoding)
		}).Output("free", "5")
		// A finalizer keeps the pods of other tests' Jobs, which can add a page.
		if pages.Load() < 3 {
			t.Errorf("five pods in twos took %d pages in %s", pages.Load(), encoding)
		}

		inTwos(func(header http.Header, query url.Values) {
			header.Set("Accept", encoding)
			query.Set("continue", "garbled")
		}).Fails(`Cluster "lab" refused to list pods (400)`, "continue key is not valid")
	}
}

func TestASnapshotGivesTheSameResultsAndNoSecrets(t *testing.T) {
	nodes := append(gpuNodes(), Node("down", "cpu=64 memory=512Gi nvidia.com/gpu=8", nil))
	nodes[0].Annotations = map[string]string{"note": "hunter2"}
	nodes[1].Spec.Taints = []corev1.Taint{{Key: "sku", Effect: corev1.TaintEffectNoSchedule}}
	nodes[2].Status.Conditions[0].Status = corev1.ConditionUnknown
	c := cluster(t, nodes...)
	job := Pod("job", "gpu-1", "Job", "cpu=3 nvidia.com/gpu=2")
	finished := Pod("finished", "gpu-1", "Job", "nvidia.com/gpu=6")
	job.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: "hunter2"}}
	job.Spec.Containers[0].Args = []string{"hunter2"}
	job.Labels = map[string]string{"app": "train"}
	finished.Status.Phase = corev1.PodSucceeded
	c.AddPods(t, job, finished, Pod("agent", "gpu-1", "DaemonSet", "cpu=1500m memory=1G"))
	// It has to stay pending, and the real scheduler would bind it.
	mistyped := Pod("mistyped", "", "", "cpu=1e200")
	mistyped.Spec.SchedulerName = "none"
	c.AddPods(t, mistyped)
	c.Apply(t, `{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: tpu}, spec: {extendedResourceName: example.com/tpu}}`)

	snapshot, err := exec.Command(providerBinary(t), "snapshot", "--kubeconfig", c.Kubeconfig, "--context", "test").Output()
	Must(t, err)
	Lacks(t, string(snapshot), "hunter2", "finished", "managedFields")
	Contains(t, string(snapshot), `"labels":{"app":"train"}`)

	w := terraform(t)
	checks := fitOf("card", `{ cpu = 8, accelerator = { k8s_key = "nvidia.com/gpu" } }`) + fitOf("dra", `{ cpu = 8, accelerator = { k8s_key = "example.com/tpu" } }`) +
		`data "aiinfra_pool_overview" "all" { include_nodes = true }` + "\n" + output("pools", "data.aiinfra_pool_overview.all.pools") +
		output("reasons", `join(" ", data.aiinfra_spec_fit.card.reasons)`)
	live := w.Configure(provider("", reaching(c, AdminToken)), checks).Apply().Silent().Output("card", `{"status": "fits", "max_instances": 7,
	  "available_instances": 6, "stranded_accelerators": 1, "limiting_resource": "cpu", "suggested_cpu": "7", "suggested_memory": "63Gi"}`)
	var dra struct{ Status string }
	live.Decode("dra", &dra)
	Equal(t, "a key that a DeviceClass with no devices maps", dra.Status, "no_fit")

	w.Configure(onLab, checks)
	for _, saved := range []string{c.Kubectl(t, "get", "nodes,pods,namespaces,priorityclasses,deviceclasses", "-A", "-o", "yaml"), string(snapshot)} {
		w.Write("lab.json", saved)
		result := w.Apply()
		for _, name := range []string{"card", "dra", "pools"} {
			var want json.RawMessage
			live.Decode(name, &want)
			result.Output(name, string(want))
		}
	}
	Contains(t, w.Text("output", "reasons"), "from a snapshot taken at 20")
}

func TestWhatKubectlSavesIsReadWholeOrRefused(t *testing.T) {
	c, w := cluster(t, gpuNodes()...), terraform(t)
	c.AddPods(t, Pod("job", "gpu-1", "", "cpu=64"))
	w.Write("appended.yaml", c.Kubectl(t, "get", "nodes", "-o", "yaml")+c.Kubectl(t, "get", "pods", "-A", "-o", "yaml"))
	says(t, w.Configure(provider("", `snapshot = "appended.yaml"`), fitWith("fit", "cluster = \"lab\"\nspec = { cpu = 64 }")).Apply(), "fit", "fits 2 1")

	w.Write("described", c.Kubectl(t, "describe", "nodes"))
	w.Write("info.json", c.Kubectl(t, "cluster-info", "dump"))
	w.Write("info.yaml", c.Kubectl(t, "cluster-info", "dump", "-o", "yaml"))
	c.Kubectl(t, "cluster-info", "dump", "--output-directory", w.Path("info"))
	for file, cause := range map[string]string{"described": "kubectl describe", "info.json": "cluster-info dump", "info.yaml": "cluster-info dump", "info": "cluster-info dump"} {
		w.Configure(provider("", fmt.Sprintf("snapshot = %q", file)), allThree).Plan().Fails(cause, "kubectl aiinfra snapshot")
	}
}
