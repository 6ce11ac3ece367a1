package acceptance

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/pending"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var (
	questions    = flag.Int("questions", 500, "how many generated questions to compare with the plain search")
	replays      = flag.Int("replays", 8, "how many runs of the plain search to replay on kube-scheduler")
	explainCases = flag.Int("explain-cases", 15, "how many generated clusters to compare explain with kube-scheduler on")
)

const defaultNamespace = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}`

func replicaSet(name string, count int, pod *corev1.Pod) string {
	return fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": %q}, "spec": {"replicas": %d, "template": %s}}`,
		name, count, kube.Encode(corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}))
}

// checkFiles runs check on a dump and a manifest.
func checkFiles(t testing.TB, dumpText, manifestText string) (answer check.Answer) {
	got := runInProcess(t, "check", "--format", "json", "--snapshot", TempFile(t, "dump.json", dumpText), "-f", TempFile(t, "jobs.yaml", manifestText))
	if err := json.Unmarshal([]byte(got.output), &answer); err != nil {
		t.Fatal(got.output)
	}
	return answer
}

func TestTheStatusIsThatOfAPlainSearch(t *testing.T) {
	t.Parallel()
	statuses := map[fit.Status]int{}
	for seed := range *questions {
		q, jobs := generateSmallQuestion(seed), ""
		for set, template := range q.templates {
			jobs += replicaSet(fmt.Sprint("set-", set), q.counts[set], template)
		}
		answer := checkFiles(t, dump(t, q.nodes, q.running...)+defaultNamespace, jobs)
		empty := searchPlainly(q, nil)
		want := []fit.Status{empty.status(), searchPlainly(q, q.running).status()}
		Equal(t, fmt.Sprint("seed ", seed, answer.Reasons), []fit.Status{answer.Status, answer.StatusNow}, want)
		Equal(t, fmt.Sprint("seed ", seed, " has a cause"), len(answer.Reasons) > 1, want[0] != fit.Fits || want[1] != fit.Fits)
		statuses[answer.Status]++

		// The placement is a run that the filters allow, in its order.
		run := &plainSearch{smallQuestion: q}
		for _, placed := range answer.Placement {
			pod := new(*q.templates[placed.Workload[len(placed.Workload)-1]-'0'])
			pod.Spec.NodeName = placed.Node
			for range placed.Count {
				Equal(t, fmt.Sprint("seed ", seed, " allows ", placed), run.allows(pod, run.nodeOf(pod)), true)
				run.placed = append(run.placed, pod)
			}
		}
		if empty.complete != nil {
			Equal(t, fmt.Sprint("seed ", seed, ": pods placed"), int64(len(run.placed)), answer.Pods)
		}
	}
	t.Log(statuses)
	Equal(t, "each status is common", min(statuses[fit.Fits], statuses[fit.OrderDependent], statuses[fit.NoFit]) > *questions/20, true)
}

// cordonAllBut leaves every node open where open is empty.
func cordonAllBut(t *testing.T, c *ControlPlane, nodes []*corev1.Node, open string) {
	for _, node := range nodes {
		if wanted := open != "" && node.Name != open; wanted != node.Spec.Unschedulable {
			node.Spec.Unschedulable = wanted
			patch := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, wanted)
			_, err := c.Admin.CoreV1().Nodes().Patch(t.Context(), node.Name, k8stypes.MergePatchType, patch, metav1.PatchOptions{})
			Must(t, err)
		}
	}
	c.AwaitScheduler(t)
}

func TestThePlainSearchMatchesTheScheduler(t *testing.T) {
	c := cluster(t)
	c.StartScheduler(t)
	var placements, deadEnds int
	for seed := 0; placements+deadEnds < *replays; seed++ {
		q := generateSmallQuestion(seed)
		found := searchPlainly(q, q.running)
		run := found.complete
		if found.deadEnd != nil && (run == nil || seed%2 == 0) {
			run = found.deadEnd
		}
		if len(run.moves) == 0 {
			continue
		}
		c.DeleteAll(t, "/api/v1/namespaces/default/pods", "/api/v1/nodes")
		c.AddNodes(t, q.nodes...)
		c.AddPods(t, q.running...)
		for _, move := range run.moves {
			cordonAllBut(t, c, q.nodes, q.nodes[move[1]].Name)
			Equal(t, fmt.Sprint("seed ", seed, ": the scheduler makes the move ", move), c.Schedule(t, q.templates[move[0]]), true)
		}
		if run == found.complete {
			placements++
			continue
		}
		deadEnds++
		cordonAllBut(t, c, q.nodes, "")
		for set, left := range run.left {
			Equal(t, fmt.Sprint("seed ", seed, ": a further pod of set ", set, " is bound"), left > 0 && c.Schedule(t, q.templates[set]), false)
		}
	}
	t.Logf("%d placements and %d dead ends", placements, deadEnds)
}

// filterByPhrase has our name for each filter that the scheduler's message counts.
var filterByPhrase = map[string]string{
	"Insufficient cpu":                "resource cpu",
	"Insufficient nvidia.com/gpu":     "resource nvidia.com/gpu",
	"untolerated taint":               "taint",
	"node affinity/selector":          "selector",
	"free ports":                      "ports",
	"match pod affinity rules":        "affinity",
	"anti-affinity rules":             "anti_affinity",
	"pod topology spread constraints": "spread",
}

func TestExplainAgreesWithTheScheduler(t *testing.T) {
	c := cluster(t)
	c.StartScheduler(t)
	pods := c.Admin.CoreV1().Pods(metav1.NamespaceDefault)
	waiting := 0
	bound := 0
	for seed := range *explainCases {
		q := generateSmallQuestion(seed)
		c.DeleteAll(t, "/api/v1/namespaces/default/pods", "/api/v1/nodes")
		c.AddNodes(t, q.nodes...)
		c.AddPods(t, q.running...)
		c.AwaitScheduler(t)
		for i := range 2 * len(q.templates) {
			// It is explained once before the scheduler has seen it, so that explain cannot go by what that says.
			pod := q.templates[i/2].DeepCopy()
			pod.Name = fmt.Sprint("pod-", i)
			saved := runInProcess(t, "snapshot", "--kubeconfig", c.Kubeconfig).output + string(kube.Encode(pod))
			before := runInProcess(t, "explain", "--snapshot", TempFile(t, "before.json", saved), "default/"+pod.Name)
			c.AddPods(t, pod)
			Eventually(t, "the scheduler's decision", func() bool {
				var err error
				pod, err = pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
				return err == nil && len(pod.Status.Conditions) > 0
			})
			var diagnosis pending.Diagnosis
			after := runInProcess(t, "explain", "--kubeconfig", c.Kubeconfig, "--format", "json", "default/"+pod.Name)
			Must(t, json.Unmarshal([]byte(after.output), &diagnosis))
			about := fmt.Sprint("seed ", seed, ": ", before.output, after.output)
			if pod.Spec.NodeName != "" {
				bound++
				Equal(t, about, []int{before.code, after.code}, []int{0, 0})
				continue
			}
			waiting++
			Equal(t, about, []int{before.code, after.code}, []int{3, 3})
			counted, _, _ := strings.Cut(pod.Status.Conditions[0].Message, "preemption:")
			for phrase, name := range filterByPhrase {
				isOurs := func(filter pending.Filter) bool {
					return filter.Name == name || filter.Name+" "+filter.Subject == name
				}
				if strings.Contains(counted, phrase) && !slices.ContainsFunc(diagnosis.Filters, isOurs) {
					t.Errorf("%s\nlacks the filter %s", about, name)
				}
			}
			Must(t, pods.Delete(t.Context(), pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}))
		}
	}
	t.Logf("%d pods were bound, and %d left Pending", bound, waiting)
	Equal(t, "both happen", min(bound, waiting) > 0, true)
}
