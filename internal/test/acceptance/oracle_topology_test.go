package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var topologyCases = flag.Int("topology-cases", 0, "how many generated cases of whole Jobs on racks to compare with Kueue")

// topologyCase has a namespace, nodes, a topology and a queue of its own, all named after it, and one or two Jobs.
type topologyCase struct {
	name    string
	nodes   []*corev1.Node
	objects []string
	jobs    []string
	pods    int
}

func generateTopologyCase(seed int, name string) topologyCase {
	random := rand.New(rand.NewPCG(uint64(seed), 9))
	k := topologyCase{name: name}
	written := strings.NewReplacer("NAME", name, "KUEUE", "apiVersion: kueue.x-k8s.io/v1beta2", "PODSET", "kueue.x-k8s.io/podset").Replace
	for i := range 2 + random.IntN(5) {
		node, rack := fmt.Sprint(name, "-", i), random.IntN(4)
		labels := map[string]string{"case": name, "block": fmt.Sprint(rack / 2), "rack": fmt.Sprint(rack), corev1.LabelHostname: node}
		if random.IntN(12) == 0 {
			delete(labels, "rack")
		}
		k.nodes = append(k.nodes, Node(node, fmt.Sprintf("cpu=64 memory=64Gi nvidia.com/gpu=%d", sample.Pick(random, 2, 4, 8, 8)), labels))
	}
	k.objects = []string{
		written(`{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}`),
		written(`{KUEUE, kind: Topology, metadata: {name: NAME}, spec: {levels: [{nodeLabel: block}, {nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}}`),
		written(`{KUEUE, kind: ResourceFlavor, metadata: {name: NAME}, spec: {topologyName: NAME, nodeLabels: {case: NAME}}}`),
		written(fmt.Sprintf(`{KUEUE, kind: ClusterQueue, metadata: {name: NAME}, spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [nvidia.com/gpu],
		  flavors: [{name: NAME, resources: [{name: nvidia.com/gpu, nominalQuota: %d}]}]}]}}`, sample.Pick(random, 12, 99, 99, 99))),
		written(`{KUEUE, kind: LocalQueue, metadata: {name: gpu, namespace: NAME}, spec: {clusterQueue: NAME}}`),
	}
	for i := range 1 + random.IntN(2) {
		pods := 1 + random.IntN(4)
		request := sample.Pick(random,
			"",
			"PODSET-required-topology: rack",
			"PODSET-required-topology: rack",
			"PODSET-required-topology: block",
			"PODSET-required-topology: kubernetes.io/hostname",
			"PODSET-preferred-topology: rack",
			`PODSET-unconstrained-topology: "true"`,
			`PODSET-required-topology: block, PODSET-slice-required-topology: rack, PODSET-slice-size: "2"`)
		if strings.Contains(request, "slice") {
			pods += pods % 2
		}
		k.pods += pods
		k.jobs = append(k.jobs, written(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: job-%d, namespace: NAME, labels: {kueue.x-k8s.io/queue-name: gpu}},
		  spec: {parallelism: %d, completions: %[2]d, completionMode: Indexed, template: {metadata: {annotations: {%s}},
		  spec: {restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: %d}}}]}}}}`, i, pods, request, sample.Pick(random, 1, 2, 2, 4, 4, 8))))
	}
	return k
}

// awaitTopologies returns, once Kueue has decided so many Jobs and the pods of those that it admitted are bound, those pods by namespace.
func awaitTopologies(t *testing.T, c *ControlPlane, jobs int) (bound map[string]int) {
	Eventually(t, "Kueue and the scheduler to settle", func() bool {
		time.Sleep(time.Second)
		decisions := c.Kubectl(t, "get", "workloads", "-A", "-o",
			`jsonpath={range .items[*]}{.status.conditions[?(@.type=="QuotaReserved")].status} {.status.admission.podSetAssignments[*].count}{"\n"}{end}`)
		admitted := 0
		for line := range strings.Lines(decisions) {
			var count int
			if _, err := fmt.Sscanf(line, "True %d", &count); err == nil {
				admitted += count
			}
		}
		pods, err := c.Admin.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: "job-name", FieldSelector: "spec.nodeName!="})
		Must(t, err)
		bound = map[string]int{}
		for _, pod := range pods.Items {
			bound[pod.Namespace]++
		}
		return strings.Count(decisions, "True")+strings.Count(decisions, "False") == jobs && len(pods.Items) == admitted
	})
	return bound
}

// Each case is built twice, and its Jobs are submitted in one order to the first and in the other to the second.
func TestWholeJobsOnRacksMatchKueue(t *testing.T) {
	if *topologyCases == 0 {
		t.Skip("runs only with -topology-cases")
	}
	const batch = 25
	statuses := map[fit.Status]int{}
	for first := 0; first < *topologyCases; first += batch {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			c := withKueue(t)
			var forward, reversed []topologyCase
			for seed := first; seed < min(first+batch, *topologyCases); seed++ {
				forward = append(forward, generateTopologyCase(seed, fmt.Sprint("forward-", seed)))
				reversed = append(reversed, generateTopologyCase(seed, fmt.Sprint("reversed-", seed)))
				slices.Reverse(reversed[len(reversed)-1].jobs)
			}
			all := slices.Concat(forward, reversed)
			for _, k := range all {
				c.AddNodes(t, k.nodes...)
				c.Create(t, k.objects...)
			}
			c.AwaitScheduler(t)
			Eventually(t, "Kueue to see the queues", func() bool {
				return strings.Count(c.Kubectl(t, "get", "localqueues", "-A", "-o", "jsonpath={..conditions[*].status}"), "True") == len(all)
			})
			saved := runInProcess(t, "snapshot", "--kubeconfig", c.Kubeconfig).output
			var bound map[string]int
			submitted := 0
			for turn := range 2 {
				for _, k := range all {
					if turn < len(k.jobs) {
						c.Create(t, k.jobs[turn])
						submitted++
					}
				}
				bound = awaitTopologies(t, c, submitted)
			}
			for i, k := range forward {
				want := fit.OrderDependent
				switch one, other := bound[k.name] == k.pods, bound[reversed[i].name] == k.pods; {
				case one && other:
					want = fit.Fits
				case !one && !other:
					want = fit.NoFit
				}
				jobs := "---\n" + strings.Join(k.jobs, "\n---\n")
				answer := checkFiles(t, saved, jobs)
				statuses[answer.Status]++
				if answer.Status != want && answer.Status != fit.Unverified {
					t.Errorf("seed %d: got %s, and Kueue gives %s\n%s\n%s", first+i, answer.Status, want, answer.Reasons, jobs)
				}
			}
		})
	}
	t.Log(statuses)
	Equal(t, "at most a tenth is unverified", statuses[fit.Unverified]*10 <= *topologyCases, true)
}
