package acceptance

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var kueueCases = flag.Int("kueue-cases", 0, "how many generated cases to compare with Kueue, which scripts/component.sh builds")

// kueueCase has a namespace, nodes, flavors, queues and cohorts of its own, all named after it.
type kueueCase struct {
	name    string
	offer   spec.Offer
	nodes   []*corev1.Node
	objects []string
	// running has the LocalQueue of each job that is there first.
	running []string
}

// moreJobsThanFit is above any quota that is generated.
const moreJobsThanFit = 16

func generateKueueCase(seed int, name string) kueueCase {
	random := rand.New(rand.NewPCG(uint64(seed), 5))
	k := kueueCase{name: name, offer: spec.Offer{MinInstances: 1, Scope: spec.Scope{Namespaces: []string{name}, KueueQueue: "own"}, Accepted: spec.Spec{CPU: "2", AcceleratorCount: 2}}}
	s := &k.offer.Accepted
	s.Accelerator = &spec.Metric{K8sKey: "nvidia.com/gpu"}
	s.NodeSelector = map[string]string{"case": name}
	s.Tolerations = sample.Pick(random, nil, []string{"spot"})
	s.EphemeralStorage = sample.Pick[spec.Quantity](random, "", "", "", "", "", "", "", "", "", "1Gi")
	if random.IntN(6) == 0 {
		s.NodeSelector["pool"] = "b"
	}
	add := func(format string, values ...any) {
		k.objects = append(k.objects, strings.NewReplacer("NAME", name, "KUEUE", "apiVersion: kueue.x-k8s.io/v1beta2").Replace(fmt.Sprintf(format, values...)))
	}
	add(`{apiVersion: v1, kind: Namespace, metadata: {name: NAME, labels: {team: a}}}`)
	if random.IntN(8) == 0 {
		add(`{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: NAME}, spec: {limits: [{type: Container, default: {memory: 1Gi}}]}}`)
	}
	// Flavors select either apart or alike. Where they partly overlap, the count depends on the scheduler's luck.
	pools := []string{"a", "b"}[:1+random.IntN(2)]
	apart := random.IntN(4) > 0
	for _, pool := range []string{"a", "b"} {
		node := Node(name+"-"+pool, fmt.Sprintf("cpu=64 memory=64Gi ephemeral-storage=99Gi nvidia.com/gpu=%d", sample.Pick(random, 0, 4, 8, 16, 16)), map[string]string{"case": name, "pool": pool})
		var settings []string
		if apart {
			settings = append(settings, "nodeLabels: {pool: "+pool+"}")
			if random.IntN(4) == 0 {
				node.Spec.Taints = []corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectNoSchedule}}
				settings = append(settings, sample.Pick(random, "nodeTaints: [{key: spot, effect: NoSchedule}]", "tolerations: [{key: spot, operator: Exists}]", "tolerations: []"))
			}
		}
		k.nodes = append(k.nodes, node)
		add(`{KUEUE, kind: ResourceFlavor, metadata: {name: NAME-%s}, spec: {%s}}`, pool, strings.Join(settings, ", "))
	}
	add(`{KUEUE, kind: ResourceFlavor, metadata: {name: NAME-cpu}}`)
	twoGroups := random.IntN(4) == 0
	groups := func(mostCards int, inCohort bool) string {
		var flavors []string
		cpu := func() string { return fmt.Sprintf("{name: cpu, nominalQuota: %d}", sample.Pick(random, 5, 40, 40, 40)) }
		for _, pool := range pools {
			cards := random.IntN(mostCards + 1)
			resources := fmt.Sprintf("name: nvidia.com/gpu, nominalQuota: %d", cards)
			if inCohort {
				resources = strings.Trim(resources+", "+some(random, 3, fmt.Sprint("borrowingLimit: ", random.IntN(5)), fmt.Sprint("lendingLimit: ", random.IntN(cards+1))), ", ")
			}
			resources = "{" + resources + "}"
			if !twoGroups {
				resources += ", " + cpu()
			}
			flavors = append(flavors, fmt.Sprintf("{name: NAME-%s, resources: [%s]}", pool, resources))
		}
		if twoGroups {
			return fmt.Sprintf("resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [%s]}, {coveredResources: [cpu], flavors: [{name: NAME-cpu, resources: [%s]}]}]", strings.Join(flavors, ", "), cpu())
		}
		return fmt.Sprintf("resourceGroups: [{coveredResources: [nvidia.com/gpu, cpu], flavors: [%s]}]", strings.Join(flavors, ", "))
	}
	own, other := "", ""
	if shape := random.IntN(4); shape > 0 {
		own, other = ", cohortName: NAME", ", cohortName: NAME"
		if shape == 3 {
			other = ", cohortName: NAME-root"
			add(`{KUEUE, kind: Cohort, metadata: {name: NAME}, spec: {parentName: NAME-root, %s}}`, groups(3, true))
		}
	}
	add(`{KUEUE, kind: ClusterQueue, metadata: {name: NAME-own}, spec: {namespaceSelector: {%s}, stopPolicy: %s, flavorFungibility: {whenCanBorrow: %s}, %s%s}}`,
		sample.Pick(random, "", "", "", "", "", "", "", "matchLabels: {team: a}", "matchLabels: {team: a}", "matchLabels: {team: b}"),
		sample.Pick(random, append(slices.Repeat([]string{"None"}, 19), "Hold")...), sample.Pick(random, "MayStopSearch", "TryNextFlavor"), groups(6, own != ""), own)
	add(`{KUEUE, kind: ClusterQueue, metadata: {name: NAME-other}, spec: {namespaceSelector: {}, stopPolicy: %s, %s%s}}`, sample.Pick(random, "None", "None", "None", "None", "Hold"), groups(6, other != ""), other)
	for _, queue := range []string{"own", "other"} {
		add(`{KUEUE, kind: LocalQueue, metadata: {name: %s, namespace: NAME}, spec: {clusterQueue: NAME-%[1]s}}`, queue)
		k.running = append(k.running, slices.Repeat([]string{queue}, random.IntN(3))...)
	}
	return k
}

func (k kueueCase) submit(t *testing.T, c *ControlPlane, queue, role string) {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: kube.UniqueName(role), Labels: map[string]string{spec.KueueQueueLabel: queue}}}
	job.Spec.Template.Labels = map[string]string{"role": role}
	job.Spec.Template.Spec = podOf(k.offer, "").Spec
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	_, err := c.Admin.BatchV1().Jobs(k.name).Create(t.Context(), job, metav1.CreateOptions{})
	Must(t, err)
}

// awaitKueue returns, once each of so many Jobs has a decided pod or a refused Workload, the bound test pods by namespace.
func awaitKueue(t *testing.T, c *ControlPlane, jobs int) map[string]int64 {
	var before string
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(1500 * time.Millisecond) {
		var workloads struct {
			Items []struct {
				Status struct{ Conditions []metav1.Condition }
			}
		}
		reply, err := c.Admin.CoreV1().RESTClient().Get().AbsPath("/apis/kueue.x-k8s.io/v1beta2/workloads").DoRaw(t.Context())
		Must(t, err)
		Must(t, json.Unmarshal(reply, &workloads))
		pods, err := c.Admin.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: "role"})
		Must(t, err)
		decided, bound := 0, map[string]int64{}
		for _, workload := range workloads.Items {
			if meta.IsStatusConditionFalse(workload.Status.Conditions, "QuotaReserved") {
				decided++
			}
		}
		for _, pod := range pods.Items {
			if len(pod.Status.Conditions) > 0 {
				decided++
			}
			if pod.Spec.NodeName != "" && pod.Labels["role"] == "test" {
				bound[pod.Namespace]++
			}
		}
		now := fmt.Sprint(len(pods.Items), bound)
		if decided == jobs && now == before {
			return bound
		}
		before = now
	}
	t.Fatal("Kueue did not settle")
	return nil
}

// withKueue is a control plane of the test's own.
func withKueue(t *testing.T) *ControlPlane {
	c := StartControlPlane(t, false)
	t.Cleanup(c.Stop)
	c.StartScheduler(t)
	c.StartKueue(t)
	c.RequireLoopback(t)

	c.StartControllers(t, "job")
	return c
}

// Each case is built twice, with jobs and without, and both are given more Jobs than can run. The check sees the first.
func TestCountsMatchKueue(t *testing.T) {
	if *kueueCases == 0 {
		t.Skip("runs only with -kueue-cases")
	}
	const batch = 20
	var compared comparison
	for first := 0; first < *kueueCases; first += batch {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			c := withKueue(t)
			var busy, idle []kueueCase
			for seed := first; seed < min(first+batch, *kueueCases); seed++ {
				busy = append(busy, generateKueueCase(seed, fmt.Sprint("busy-", seed)))
				idle = append(idle, generateKueueCase(seed, fmt.Sprint("idle-", seed)))
			}
			for _, k := range slices.Concat(busy, idle) {
				c.AddNodes(t, k.nodes...)
				c.Create(t, k.objects...)
			}
			c.AwaitScheduler(t)
			Eventually(t, "Kueue to see the queues", func() bool {
				return strings.Count(c.Kubectl(t, "get", "localqueues", "-A", "-o", "jsonpath={..conditions[*].type}"), "Active") == 4*len(busy)
			})
			jobs := 0
			for _, k := range busy {
				for _, queue := range k.running {
					k.submit(t, c, queue, "running")
					jobs++
				}
			}
			awaitKueue(t, c, jobs)
			client, results := liveClient(c), make([]*fit.Result, len(busy))
			for i, k := range busy {
				var err error
				results[i], err = client.CheckOffer(t.Context(), "lab", k.offer)
				Must(t, err)
			}
			for _, k := range slices.Concat(busy, idle) {
				for range moreJobsThanFit {
					k.submit(t, c, "own", "test")
					jobs++
				}
			}
			bound := awaitKueue(t, c, jobs)
			for i, k := range busy {
				compared.add(t, first+i, results[i], bound[idle[i].name], bound[k.name], strings.Join(k.objects, "\n"))
			}
		})
	}
	compared.report(t, "fits by queue", "fits by nodes", "no_fit by queue")
}
