package acceptance

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var everyFault = flag.Bool("every-fault", false, "give each list every fault, in a plan too, and not only one each in turn")

func refusing(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = fmt.Fprintf(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d}`, code)
	}
}

var listFaults = map[string]http.HandlerFunc{
	"403": refusing(http.StatusForbidden),
	"429": refusing(http.StatusTooManyRequests),
	"500": refusing(http.StatusInternalServerError),
	"cut": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Write([]byte(`{"kind": "List", "items": [`))
	},
	"slow": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
}

// refusedCluster has a namespace for each way in which a pod of 4 cards can be refused. A few of its kinds have no controller here.
func refusedCluster(t *testing.T) *ControlPlane {
	c := StartControlPlane(t, false)
	t.Cleanup(c.Stop)
	for kind, resource := range map[string][3]string{
		"LocalQueue":           {"localqueues", "kueue.x-k8s.io/v1beta2", "Namespaced"},
		"ClusterQueue":         {"clusterqueues", "kueue.x-k8s.io/v1beta2", "Cluster"},
		"ResourceFlavor":       {"resourceflavors", "kueue.x-k8s.io/v1beta2", "Cluster"},
		"NodeResourceTopology": {"noderesourcetopologies", "topology.node.k8s.io/v1alpha2", "Cluster"},
	} {
		group, version, _ := strings.Cut(resource[1], "/")
		c.Create(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: %s.%s, annotations: {api-approved.kubernetes.io: unapproved}},
			spec: {group: %[2]s, scope: %s, names: {kind: %s, plural: %[1]s}, versions: [{name: %[5]s, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, resource[0], group, resource[2], kind, version))
	}
	c.Create(t, sample.Node{Name: "gpu-1", Cards: 8}.String(), sample.Node{Name: "numa", Cards: 4, Taints: "{key: numa, effect: NoSchedule}"}.String())
	const zone = "type: Node, resources: [{name: nvidia.com/gpu, capacity: 2, allocatable: 2, available: 2}]"
	objects := sample.Namespace("quota") + sample.Namespace("range") + sample.Namespace("queue") + sample.Budget("llm", "maxUnavailable: 0") +
		strings.Replace(sample.Quota("requests.nvidia.com/gpu: 2"), "default", "quota", 1) +
		sample.Document(`{apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: range}, spec: {limits: [{type: Pod, max: {nvidia.com/gpu: 2}}]}}`) +
		sample.Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}`) +
		sample.Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: queue}, spec: {clusterQueue: small}}`) +
		sample.Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: small}, spec: {namespaceSelector: {},
			resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: 2}]}]}]}}`) +
		sample.Document(`{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, metadata: {name: numa},
			attributes: [{name: topologyManagerPolicy, value: single-numa-node}], zones: [{name: a, %s}, {name: b, %[1]s}]}`, zone) +
		sample.Document(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: elsewhere}, handler: a, scheduling: {nodeSelector: {a: b}}}`) +
		sample.Document(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default},
			spec: {volumeName: far, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}`) +
		sample.Document(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: far}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany],
			hostPath: {path: /a}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}`) +
		sample.Document(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: default},
			spec: {minReplicas: 9, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}}}`)
	Eventually(t, "the CRDs to be served", func() bool { _, err := c.TryKubectl(t, objects, "apply", "-f", "-"); return err == nil })
	c.StartScheduler(t)
	c.StartControllers(t, "deployment", "replicaset", "job", "resourcequota")
	c.Kubectl(t, "wait", "-n", "quota", "resourcequota/team", "--for=jsonpath={.status.used}")

	c.Apply(t, sample.Workload{Name: "llm", Replicas: 1, Resources: sample.Cards(2), Pod: "tolerations: [{key: numa}]"}.String())
	f := &liveFleet{ControlPlane: c, Kubelets: c.StartKubelets(t), t: t, wanted: map[string]sample.Workload{"llm": {Name: "llm", Replicas: 1}}}
	Equal(t, "its server runs", f.Reach(untilItRuns, f.allRun), true)
	return c
}

func refusedQuestions(t *testing.T, c *ControlPlane) (questions [][]string) {
	job := func(namespace, pod string) string {
		return strings.Replace(sample.Workload{Kind: "Job", Name: "a", Replicas: 1, Resources: sample.Cards(4), Pod: pod}.String(), "default", namespace, 1)
	}
	for _, manifest := range []string{
		job("quota", ""), job("range", ""), job("queue", ""), job("absent", ""),
		job("default", "tolerations: [{key: numa}], nodeSelector: {kubernetes.io/hostname: numa}"),
		job("default", "runtimeClassName: elsewhere"), job("default", "priorityClassName: absent"),
		job("default", "volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]"),
		sample.Workload{Name: "scaled", Replicas: 1, Resources: sample.Cards(1)}.String(),
		sample.Quota("requests.nvidia.com/gpu: 1"),
	} {
		questions = append(questions, []string{"check", "-f", TempFile(t, "a.yaml", manifest)})
	}
	whole := sample.Workload{Kind: "Job", Name: "a", Replicas: 6, Resources: sample.Cards(2), Pod: "tolerations: [{key: numa}]"}
	c.Apply(t, strings.ReplaceAll(job("quota", ""), "name: a,", "name: refused,"))
	return append(questions,
		[]string{"check", "--now", "-f", TempFile(t, "a.yaml", whole.String())},
		[]string{"check", "--drain", strings.TrimSpace(c.Kubectl(t, "get", "pods", "-o", "jsonpath={..nodeName}"))},
		[]string{"explain", "quota/job/refused"},
		[]string{"explain", "-A"},
	)
}

const refusedInAPlan = `
data "aiinfra_spec_fit" "all" {
  for_each   = toset(["quota", "range", "queue", "absent"])
  cluster    = "lab"
  namespaces = [each.key]
  spec       = { accelerator = { k8s_key = "nvidia.com/gpu" }, accelerator_count = 4 }
}
output "statuses" { value = join(" ", values(data.aiinfra_spec_fit.all)[*].status) }`

func TestNoFailedListMakesAPass(t *testing.T) {
	t.Parallel()
	c := refusedCluster(t)
	var failing atomic.Pointer[[2]string]
	var lock sync.Mutex
	lists := map[string]bool{}
	failing.Store(&[2]string{})
	host := c.Proxy(t, func(w http.ResponseWriter, r *http.Request) bool {
		lock.Lock()
		lists[r.URL.Path] = lists[r.URL.Path] || r.URL.Query().Has("limit")
		lock.Unlock()
		now := failing.Load()
		if r.URL.Path == now[0] {
			listFaults[now[1]](w, r)
		}
		return r.URL.Path == now[0]
	})
	questions := refusedQuestions(t, c)
	askAll := func(timeout string, expect func(question []string, got commandResult)) {
		var group sync.WaitGroup
		for _, question := range questions {
			group.Go(func() {
				expect(question, runInProcess(t, slices.Concat(question, []string{"--server", host, "--request-timeout", timeout})...))
			})
		}
		group.Wait()
	}
	askAll("30s", func(question []string, got commandResult) {
		Equal(t, fmt.Sprint(question, got.output), got.code == 3 && (question[0] == "explain" || strings.HasPrefix(got.output, "no_fit")), true)
	})
	w := terraform(t).Configure(provider("", fmt.Sprintf("host = %q\nrequest_timeout = \"2s\"", host)), refusedInAPlan)
	w.Apply().Output("statuses", `"no_fit no_fit no_fit no_fit"`)

	maps.DeleteFunc(lists, func(path string, isList bool) bool {
		return !isList || c.Admin.CoreV1().RESTClient().Get().AbsPath(path).Do(t.Context()).Error() != nil && !*everyFault
	})
	paths, faults, trials := slices.Sorted(maps.Keys(lists)), slices.Sorted(maps.Keys(listFaults)), 0
	for i, path := range paths {
		for j, fault := range faults {
			// The slowest of them is left to the long run.
			if !*everyFault && j != i%(len(faults)-1) {
				continue
			}
			trials++
			failing.Store(&[2]string{path, fault})
			askAll("2s", func(question []string, got commandResult) {
				if got.code == 0 {
					t.Errorf("with %s on %s, %v passes:\n%s", fault, path, question, got.output)
				}
			})
			if path == "/api/v1/pods" {
				Lacks(t, runInProcess(t, "report", "--server", host, "--request-timeout", "2s", "-o", "prometheus").output, "fleet_used", "fleet_free")
			}
			if *everyFault || strings.HasSuffix(path, "quotas") {
				Lacks(t, w.Apply().Raw, "fits ", "fits\"", "declared")
			}
		}
	}
	t.Logf("%d lists, %d trials of %d questions", len(paths), trials, len(questions))
}
