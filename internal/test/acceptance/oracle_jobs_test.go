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
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var (
	replays      = flag.Int("replays", 8, "how many runs of the plain search to replay on kube-scheduler")
	explainCases = flag.Int("explain-cases", 15, "how many generated clusters to compare explain with kube-scheduler on")
)

// wholeCluster makes a dump stand for one that has no quotas.
const wholeCluster = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}
{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "system-node-critical"}, "value": 2000001000}`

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
		q := sample.NewSmallQuestion(seed)
		found := sample.SearchPlainly(q, q.Running)
		run := found.Complete
		if found.DeadEnd != nil && (run == nil || seed%2 == 0) {
			run = found.DeadEnd
		}
		if len(run.Moves) == 0 {
			continue
		}
		c.DeleteAll(t, "/api/v1/namespaces/default/pods", "/api/v1/nodes")
		c.AddNodes(t, q.Nodes...)
		c.AddPods(t, q.Running...)
		for _, move := range run.Moves {
			cordonAllBut(t, c, q.Nodes, q.Nodes[move[1]].Name)
			Equal(t, fmt.Sprint("seed ", seed, ": the scheduler makes the move ", move), c.Schedule(t, q.Templates[move[0]]), true)
		}
		if run == found.Complete {
			placements++
			continue
		}
		deadEnds++
		cordonAllBut(t, c, q.Nodes, "")
		for set, left := range run.Left {
			Equal(t, fmt.Sprint("seed ", seed, ": a further pod of set ", set, " is bound"), left > 0 && c.Schedule(t, q.Templates[set]), false)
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
	t.Parallel()
	c := cluster(t)
	c.StartScheduler(t)
	pods := c.Admin.CoreV1().Pods(metav1.NamespaceDefault)
	waiting := 0
	bound := 0
	for seed := range *explainCases {
		q := sample.NewSmallQuestion(seed)
		c.DeleteAll(t, "/api/v1/namespaces/default/pods", "/api/v1/nodes")
		c.AddNodes(t, q.Nodes...)
		c.AddPods(t, q.Running...)
		c.AwaitScheduler(t)
		for i := range 2 * len(q.Templates) {
			// It is explained once before the scheduler has seen it, so that explain cannot go by what that says.
			pod := q.Templates[i/2].DeepCopy()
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
