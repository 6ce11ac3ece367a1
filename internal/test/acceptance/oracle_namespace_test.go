package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var namespaceCases = flag.Int("namespace-cases", 25, "how many generated cases to compare with admission, the quota controller and kube-scheduler")

// liveClient reads the control plane once, as one plan does.
func liveClient(c *ControlPlane) *session.Client {
	return session.New(session.Config{Clusters: []session.ClusterConfig{{Name: "lab", Connection: kube.Connection{ConfigPaths: []string{c.Kubeconfig}}}}})
}

// comparison tallies the cases of one oracle.
type comparison struct {
	cases, disagreements, busy int
	outcomes                   map[string]int
}

func (c *comparison) add(t *testing.T, seed int, result *fit.Result, most, available int64, objects string) {
	t.Helper()
	c.cases++
	if c.outcomes == nil {
		c.outcomes = map[string]int{}
	}
	c.outcomes[fmt.Sprint(result.Status, " by ", result.LimitedBy)]++
	if available < most {
		c.busy++
	}
	if result.MaxInstances != most || result.AvailableInstances != available || result.Status == fit.Unverified || result.Status == fit.Fits && most == 0 {
		c.disagreements++
		t.Errorf("seed %d: the check says %s, %d and %d now; the cluster ran %d and %d\n%+v\n%s\n%s",
			seed, result.Status, result.MaxInstances, result.AvailableInstances, most, available, result.Demand, advice.Reasons(result), objects)
	}
}

func (c *comparison) report(t *testing.T, wanted ...string) {
	t.Logf("%d cases, %d disagreements, %d where jobs lower the count, outcomes %v", c.cases, c.disagreements, c.busy, c.outcomes)
	for _, outcome := range wanted {
		if c.outcomes[outcome] == 0 || c.busy == 0 {
			t.Errorf("the generated cases do not cover %q and a busy cluster", outcome)
		}
	}
}

func podOf(offer spec.Offer, namespace string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: offer.Demand().PodSpec(corev1.Container{Name: "main", Image: "none"})}
}

func some(random *rand.Rand, oneIn int, choices ...string) string {
	return strings.Join(slices.DeleteFunc(choices, func(string) bool { return random.IntN(oneIn) != 0 }), ", ")
}

func generateNamespaceCase(random *rand.Rand, name string) (offer spec.Offer, nodes []*corev1.Node, namespace string, objects []string) {
	offer = spec.Offer{MinInstances: 1, Scope: spec.Scope{Namespaces: []string{name}, TopologyKey: sample.Pick(random, "", "", "", "", "zone")}, Accepted: spec.Spec{
		CPU: sample.Pick[spec.Quantity](random, "", "1500m", "2", "4", "4"), Memory: sample.Pick[spec.Quantity](random, "", "4Gi", "8Gi", "8Gi"), EphemeralStorage: sample.Pick[spec.Quantity](random, "", "", "10Gi"),
	}}
	s := &offer.Accepted
	if s.CPU != "" {
		s.CPULimit = sample.Pick(random, "", "", "8", spec.NoLimit)
	}
	if s.Memory != "" {
		s.MemoryLimit = sample.Pick(random, "", "", "", "12Gi", spec.NoLimit)
	}
	if s.CPU == "" || random.IntN(3) > 0 {
		s.Accelerator = &spec.Metric{K8sKey: "nvidia.com/gpu"}
		s.AcceleratorCount = sample.Pick[int64](random, 1, 1, 2)
	}
	s.NodeSelector = sample.Pick(random, nil, nil, nil, map[string]string{"pool": "a"})
	for i := range 1 + random.IntN(3) {
		node := Node(fmt.Sprint(name, "-", i), fmt.Sprintf("pods=6 cpu=%d memory=48Gi ephemeral-storage=100Gi nvidia.com/gpu=4", sample.Pick(random, 9, 16, 32)),
			map[string]string{"pool": sample.Pick(random, "a", "a", "b"), "zone": sample.Pick(random, "east", "west")})
		if random.IntN(6) == 0 {
			node.Spec.Taints = []corev1.Taint{{Key: "sandbox", Effect: corev1.TaintEffectNoSchedule}}
		}
		nodes = append(nodes, node)
	}
	namespace = fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {%s}}}`, name,
		some(random, 6, "scheduler.alpha.kubernetes.io/node-selector: pool="+sample.Pick(random, "a", "a", "b")))
	if random.IntN(3) == 0 {
		s.RuntimeClass = new(sample.Pick(random, name, name, name, name, name, name, "absent"))
		objects = append(objects, fmt.Sprintf(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: %s}, handler: x, overhead: {podFixed: {%s}}, scheduling: {%s}}`, name,
			some(random, 2, "cpu: 500m", "memory: 1Gi"), some(random, 3, "nodeSelector: {pool: "+sample.Pick(random, "a", "b")+"}", "tolerations: [{key: sandbox, operator: Exists}]")))
	}
	if random.IntN(2) == 0 {
		s.PriorityClass = new(sample.Pick(random, name, name, name, "", "", "", "", "absent"))
		objects = append(objects, fmt.Sprintf(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s, labels: {generated: "true"}}, value: 5, preemptionPolicy: Never, globalDefault: %t}`, name, random.IntN(2) == 0))
	}
	if random.IntN(2) == 0 {
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: %s}, spec: {limits: [%s]}}`, name, sample.Pick(random,
			"{type: Container, default: {"+some(random, 2, "cpu: 3", "memory: 10Gi", "ephemeral-storage: 30Gi", "nvidia.com/gpu: 1")+"}}",
			"{type: Container, defaultRequest: {"+some(random, 2, "cpu: 1", "memory: 2Gi", "ephemeral-storage: 30Gi", "nvidia.com/gpu: 1")+"}}",
			"{type: "+sample.Pick(random, "Container", "Pod")+", max: {"+some(random, 2, "cpu: 4", "memory: 8Gi", "nvidia.com/gpu: 1")+"}, min: {"+some(random, 4, "cpu: 2", "memory: 5Gi")+"}}",
			"{type: "+sample.Pick(random, "Container", "Pod")+", maxLimitRequestRatio: {"+sample.Pick(random, "cpu: 2", "memory: 1500m", "cpu: 4, memory: 1")+"}}")))
	}
	for i := range random.IntN(3) {
		amount := func(name string, most int, unit string) string {
			return fmt.Sprintf("%s: %d%s", name, random.IntN(most), unit)
		}
		hard := some(random, 5, amount(sample.Pick(random, "cpu", "requests.cpu"), 30, ""), amount("limits.cpu", 40, ""), amount(sample.Pick(random, "memory", "requests.memory"), 60, "Gi"),
			amount("limits.memory", 70, "Gi"), amount("pods", 8, ""), amount("requests.nvidia.com/gpu", 9, ""), amount("nvidia.com/gpu", 2, ""), amount("limits.nvidia.com/gpu", 2, ""))
		scope := sample.Pick(random, "", "", "", ", scopes: ["+sample.Pick(random, "Terminating", "NotTerminating", "NotBestEffort")+"]",
			", scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: "+sample.Pick(random, "Exists", "DoesNotExist", "In, values: ["+name+"]", "NotIn, values: ["+name+"]")+"}]}")
		if scope == "" {
			hard = strings.Trim(hard+", "+some(random, 6, amount("count/pods", 8, ""), amount("requests.ephemeral-storage", 90, "Gi"), amount("limits.ephemeral-storage", 90, "Gi")), ", ")
		} else if random.IntN(6) == 0 {
			hard, scope = amount("pods", 4, ""), ", scopes: [BestEffort]"
		}
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q%d, namespace: %s}, spec: {hard: {%s}%s}}`, i, name, hard, scope))
	}
	return offer, nodes, namespace, objects
}

// quotaUse is what each quota of a namespace counts, or nil while the controller has not counted.
func quotaUse(t *testing.T, c *ControlPlane, namespace string) []corev1.ResourceList {
	quotas, err := c.Admin.CoreV1().ResourceQuotas(namespace).List(t.Context(), metav1.ListOptions{})
	Must(t, err)
	use := []corev1.ResourceList{}
	for _, quota := range quotas.Items {
		if len(quota.Status.Hard) != len(quota.Spec.Hard) {
			return nil
		}
		use = append(use, quota.Status.Used)
	}
	return use
}

// awaitQuotaController returns once it has seen a namespace's pods. It does not count again when it sees a new one later.
func awaitQuotaController(t *testing.T, c *ControlPlane, namespace string) {
	pods, err := c.Admin.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
	Must(t, err)
	Eventually(t, "the quota controller to see the pods", func() bool {
		c.Create(t, fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: probe, namespace: %s}, spec: {hard: {pods: 9999}}}`, namespace))
		Eventually(t, "the quota controller", func() bool { return quotaUse(t, c, namespace) != nil })
		counted := quotaUse(t, c, namespace)[0].Pods().Value()
		Must(t, c.Admin.CoreV1().ResourceQuotas(namespace).Delete(t.Context(), "probe", metav1.DeleteOptions{}))
		return counted == int64(len(pods.Items))
	})
}

// Pods are submitted until admission or the scheduler refuses one: beside the jobs, and again once the jobs are gone.
func TestCountsMatchAdmission(t *testing.T) {
	t.Parallel()
	c := StartControlPlane(t, false)
	t.Cleanup(c.Stop)
	c.StartScheduler(t)
	c.StartControllers(t, "resourcequota")
	var compared comparison
	for seed := range *namespaceCases {
		random := rand.New(rand.NewPCG(uint64(seed), 4))
		name := fmt.Sprint("case-", seed)
		offer, nodes, namespace, objects := generateNamespaceCase(random, name)
		c.AddNodes(t, nodes...)
		c.Create(t, namespace)
		pods := c.Admin.CoreV1().Pods(name)
		// Admission may refuse one of these, which is as good a case.
		add := func(pod *corev1.Pod) {
			pod.Namespace = name
			_, _ = pods.Create(t.Context(), pod, metav1.CreateOptions{})
		}
		if random.IntN(4) == 0 {
			agent := Pod("agent", nodes[0].Name, "DaemonSet", "cpu=1 memory=2Gi")
			agent.Labels = map[string]string{"permanent": "true"}
			add(agent)
			awaitQuotaController(t, c, name)
		}
		c.Create(t, objects...)
		var idle []corev1.ResourceList
		Eventually(t, "the quota controller", func() bool { idle = quotaUse(t, c, name); return idle != nil })
		c.AwaitScheduler(t)
		addJobs := func() {
			for i := range seed % 3 {
				add(Pod(fmt.Sprint("job-", i), nodes[0].Name, "Job", "cpu=2 memory=6Gi nvidia.com/gpu=1"))
			}
		}
		removeJobs := func() {
			Eventually(t, "the quota to be released", func() bool {
				Must(t, pods.DeleteCollection(t.Context(), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{LabelSelector: "!permanent"}))
				return equality.Semantic.DeepEqual(quotaUse(t, c, name), idle)
			})
			c.AwaitScheduler(t)
		}
		addJobs()
		result, err := liveClient(c).CheckOffer(t.Context(), "lab", offer)
		Must(t, err)

		var most, available int64
		for i, zones := range map[string][][]string{"": {{"east", "west"}}, "zone": {{"east"}, {"west"}}}[offer.TopologyKey] {
			pod := podOf(offer, name)
			pod.Spec.Affinity = spec.Selection{CardLabel: "zone", CardModels: zones}.Affinity()
			if i > 0 {
				addJobs()
			}
			available = max(available, c.Fill(t, pod))
			removeJobs()
			most = max(most, c.Fill(t, pod))
			removeJobs()
		}
		compared.add(t, seed, result, most, available, namespace+"\n"+strings.Join(objects, "\n"))
		inNamespace := "/api/v1/namespaces/" + name
		c.DeleteAll(t, inNamespace+"/resourcequotas", inNamespace+"/limitranges", inNamespace+"/pods", "/api/v1/namespaces/default/pods", "/api/v1/nodes", "/apis/node.k8s.io/v1/runtimeclasses")
		Must(t, c.Admin.SchedulingV1().PriorityClasses().DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "generated"}))
	}
	compared.report(t, "fits by quota", "fits by nodes", "no_fit by limit_range")
}
