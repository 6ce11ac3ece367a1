package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var oracleCases = flag.Int("oracle-cases", 20, "how many generated cases to compare with kube-scheduler")

// The provider reads each generated cluster through Terraform, live and from a dump. Pods made from its pod_settings_json
// are then submitted until the scheduler refuses one: beside the jobs, and again once the jobs are gone.
func TestCountsMatchTheScheduler(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	statuses, bound, busy, disagreements := map[string]int{}, 0, 0, 0
	for seed := range *oracleCases {
		generated := generateCase(uint64(seed))
		c := cluster(t, generated.nodes...)
		c.StartScheduler(t)
		c.AddPods(t, generated.pods...)
		w.Write("saved.json", dump(t, generated.nodes, generated.pods...))
		result := w.Configure(provider("cluster {\nname = \"saved\"\nsnapshot = \"saved.json\"\n}", reaching(c, AdminToken)), generated.configuration,
			fitOf("fit", specAddress), strings.Replace(fitOf("saved", specAddress), `"lab"`, `"saved"`, 1),
			output("settings", "jsondecode("+specAddress+".pod_settings_json)")).Apply()
		var fit, saved struct {
			Status    string
			Max       int `json:"max_instances"`
			Available int `json:"available_instances"`
		}
		var settings exported
		result.Decode("fit", &fit)
		result.Decode("saved", &saved)
		result.Decode("settings", &settings)

		pod := Pod("", "", "", "")
		pod.Spec = settings.podSpec()
		c.AwaitScheduler(t)
		available := 0
		for c.Schedule(t, pod) {
			available++
		}
		Must(t, c.Admin.CoreV1().Pods("default").DeleteCollection(t.Context(), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))},
			metav1.ListOptions{LabelSelector: "!permanent"}))
		most := 0
		for c.Schedule(t, pod) {
			most++
		}
		if fit != saved || fit.Max != most || fit.Available != available || (fit.Status == "fits") != (most > 0) {
			disagreements++
			t.Errorf("seed %d: the check says %+v, and %+v from the dump; the scheduler bound %d, and %d beside the jobs\n%s\n%s",
				seed, fit, saved, most, available, generated.configuration, w.Read("saved.json"))
		}
		statuses[fit.Status]++
		bound += most + available
		if available < most {
			busy++
		}
	}
	t.Logf("%d cases, %d disagreements, %d pods bound, %d cases where jobs lower the count, statuses %v", *oracleCases, disagreements, bound, busy, statuses)
	if statuses["fits"] == 0 || statuses["no_fit"] == 0 || busy == 0 {
		t.Error("the generated cases do not cover both verdicts and a busy cluster")
	}
}

type generatedCase struct {
	nodes         []*corev1.Node
	pods          []*corev1.Pod
	configuration string

	random *rand.Rand
	// asked is in millicores, bytes and counts.
	asked []amount
}

type amount struct {
	key   string
	value int64
}

func (a amount) String() string {
	if a.key == "cpu" {
		return fmt.Sprintf("%dm", a.value)
	}
	return fmt.Sprint(a.value)
}

const hugePage = 2 << 20

func (g *generatedCase) chance(oneIn int) bool { return g.random.IntN(oneIn) == 0 }

func generateCase(seed uint64) *generatedCase {
	g := &generatedCase{random: rand.New(rand.NewPCG(seed, 1))}
	g.asked = []amount{{"cpu", 100 + g.random.Int64N(16000)}, {"memory", 1<<26 + g.random.Int64N(1<<36)}}
	for _, optional := range []amount{{"ephemeral-storage", 1 << 30}, {"hugepages-2Mi", hugePage}, {"rdma/hca", 1}, {"example.com/fpga", 1}} {
		if g.chance(3) {
			g.asked = append(g.asked, amount{optional.key, optional.value * (1 + g.random.Int64N(3))})
		}
	}
	if !g.chance(4) {
		g.asked = append(g.asked, amount{"nvidia.com/gpu", sample.Pick[int64](g.random, 1, 1, 2, 4)})
	}
	g.writeSpec()
	for i := range 1 + g.random.IntN(4) {
		g.addNode(fmt.Sprintf("node-%d", i))
	}
	return g
}

func (g *generatedCase) writeSpec() {
	var arguments, extras string
	for _, a := range g.asked {
		switch a.key {
		case "cpu", "memory", "ephemeral-storage":
			arguments += fmt.Sprintf("%s = %q\n", strings.ReplaceAll(a.key, "-", "_"), a)
		case "nvidia.com/gpu":
			arguments += fmt.Sprintf("accelerator = aiinfra_spec_metric.card\naccelerator_count = %s\n", a)
		default:
			extras += fmt.Sprintf("%q = %q, ", a.key, a)
		}
	}
	var tolerations string
	for _, toleration := range []string{"sku", "sku=gpu", "sku=cpu:NoSchedule", "sku:NoExecute", "spot=:NoSchedule", "spot:PreferNoSchedule", "spot", "node.kubernetes.io/unschedulable"} {
		if g.chance(4) {
			tolerations += fmt.Sprintf("%q, ", toleration)
		}
	}
	g.configuration = fmt.Sprintf(`resource "aiinfra_spec_metric" "card" {
name = "card"
k8s_key = "nvidia.com/gpu"
%s
}
resource "aiinfra_resource_spec" "small" {
name = "small"
%sextra_resources = { %s }
tolerations = [%s]
node_selector = %s
}`, sample.Pick(g.random, "", `selector_key = "model"`, "selector_key = \"model\"\nselector_values = [\"a\", \"b\"]"),
		arguments, extras, tolerations, sample.Pick(g.random, "null", "null", `{ zone = "east" }`))
}

func (g *generatedCase) addNode(name string) {
	node := Node(name, "", map[string]string{"zone": sample.Pick(g.random, "east", "east", "east", "west")})
	if model := sample.Pick(g.random, "a", "a", "b", "b", "c", ""); model != "" {
		node.Labels["model"] = model
	}
	for _, taint := range []corev1.Taint{{Key: "sku", Value: "gpu"}, {Key: "spot"}} {
		taint.Effect = sample.Pick(g.random, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
		if g.chance(4) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	node.Spec.Unschedulable = g.chance(8)
	if g.chance(10) {
		// The scheduler sees only the taint, which a controller would add.
		node.Status.Conditions[0].Status = corev1.ConditionFalse
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule})
	}

	// Room is a whole number of instances, give or take the least unit, once the first DaemonSet has its part.
	overhead := g.someRequests()
	g.addPod(node, "DaemonSet").Spec.Containers = []corev1.Container{Container("main", join(overhead))}
	allocatable := []amount{{"pods", sample.Pick[int64](g.random, 3, 5, 8, 110, 110, 110)}}
	for i, a := range g.asked {
		unit := int64(1)
		if a.key == "hugepages-2Mi" {
			unit = hugePage
		}
		if !g.chance(25) {
			allocatable = append(allocatable, amount{a.key, overhead[i].value + a.value*(2+g.random.Int64N(10)) + unit*sample.Pick[int64](g.random, -1, 0, 0, 1)})
		}
	}
	node.Status.Allocatable = Resources(join(allocatable))
	node.Status.Capacity = Resources(join(allocatable))
	if cards, ok := node.Status.Capacity["nvidia.com/gpu"]; ok && g.chance(6) {
		node.Status.Capacity["nvidia.com/gpu"] = Resources(fmt.Sprintf("n=%d", cards.Value()+4))["n"]
	}
	g.nodes = append(g.nodes, node)
	for range g.random.IntN(4) {
		g.shape(g.addPod(node, sample.Pick(g.random, "DaemonSet", "static", "Job", "Job", "")))
	}
}

func (g *generatedCase) addPod(node *corev1.Node, kind string) *corev1.Pod {
	pod := Pod(fmt.Sprintf("pod-%d", len(g.pods)), node.Name, strings.TrimPrefix(kind, "static"), "")
	if kind == "static" {
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	}
	if kind == "static" || kind == "DaemonSet" {
		pod.Labels = map[string]string{"permanent": "true"}
	}
	g.pods = append(g.pods, pod)
	return pod
}

// shape gives a pod the containers that make its effective requests hard to get right.
func (g *generatedCase) shape(pod *corev1.Pod) {
	pod.Spec.Containers = []corev1.Container{Container("main", join(g.someRequests()))}
	if g.chance(3) {
		limited := Container("limits-only", join(g.someRequests()))
		limited.Resources.Requests = nil
		pod.Spec.Containers = append(pod.Spec.Containers, limited)
	}
	for i := range g.random.IntN(3) {
		first := Container(fmt.Sprintf("init-%d", i), join(g.someRequests()))
		if g.chance(2) {
			first.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, first)
	}
	if g.chance(8) {
		pod.Spec.InitContainers = nil
		pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "none"}}
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: Resources(join(g.asked[:2]))}
	}
	pod.Status.Phase = sample.Pick(g.random, "", corev1.PodRunning, corev1.PodRunning, corev1.PodSucceeded, corev1.PodFailed)
}

// someRequests is up to one instance's worth of each resource, in the order of asked.
func (g *generatedCase) someRequests() []amount {
	requests := make([]amount, len(g.asked))
	for i, a := range g.asked {
		requests[i] = amount{a.key, g.random.Int64N(a.value/2 + 2)}
		if a.key == "hugepages-2Mi" {
			requests[i].value = hugePage * g.random.Int64N(2)
		}
	}
	return requests
}

func join(amounts []amount) (text string) {
	for _, a := range amounts {
		text += fmt.Sprintf("%s=%s ", a.key, a)
	}
	return text
}
