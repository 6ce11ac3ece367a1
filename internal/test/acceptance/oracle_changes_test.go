package acceptance

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

var realChanges = flag.Int("real-changes", 8, "how many generated changes to make on a real control plane")

// A pod that can run is waited for long, and one that should not for a few of the scheduler's retries.
const (
	untilItRuns  = 30 * time.Second
	untilItStays = 2500 * time.Millisecond
)

func patienceFor(status fit.Status) time.Duration {
	if status == fit.Fits {
		return untilItRuns
	}
	return untilItStays
}

// liveFleet is a control plane with the controllers of workloads, and with pods that become Ready.
type liveFleet struct {
	*ControlPlane
	*Kubelets
	t *testing.T
	// wanted has the workloads as they should run, by name.
	wanted map[string]sample.Workload
}

func startFleet(t *testing.T) *liveFleet {
	c := cluster(t)
	c.StartScheduler(t)
	c.StartControllers(t, "deployment", "replicaset", "statefulset", "daemonset", "job", "disruption", "resourcequota", "taint-eviction-controller")
	c.Apply(t, sample.PriorityClass("high", 10))
	f := &liveFleet{ControlPlane: c, Kubelets: c.StartKubelets(t), t: t, wanted: map[string]sample.Workload{}}
	t.Cleanup(f.clear)
	return f
}

func (f *liveFleet) clear() {
	const in = "/namespaces/default/"
	f.DeleteAll(f.t, "/apis/apps/v1"+in+"deployments", "/apis/apps/v1"+in+"statefulsets", "/apis/apps/v1"+in+"daemonsets", "/apis/batch/v1"+in+"jobs")
	f.DeleteAll(f.t, "/apis/policy/v1"+in+"poddisruptionbudgets", "/api/v1"+in+"resourcequotas", "/api/v1/nodes")
	f.DeleteAll(f.t, "/api/v1"+in+"limitranges", "/apis/node.k8s.io/v1/runtimeclasses")
	// A controller may still be making what has just been deleted.
	for range 2 {
		f.DeleteAll(f.t, "/apis/apps/v1"+in+"replicasets", "/apis/apps/v1"+in+"controllerrevisions", "/api/v1"+in+"pods")
		time.Sleep(50 * time.Millisecond)
	}
	f.wanted = map[string]sample.Workload{}
}

func (f *liveFleet) pods() []corev1.Pod {
	list, err := f.Admin.CoreV1().Pods(metav1.NamespaceDefault).List(f.t.Context(), metav1.ListOptions{})
	Must(f.t, err)
	return list.Items
}

func (f *liveFleet) apply(w sample.Workload) {
	f.wanted[w.Name] = w
	f.Apply(f.t, w.String())
}

// allRun reports whether each wanted workload has its replicas running, all of its last template.
func (f *liveFleet) allRun() bool {
	running := map[string]int{}
	for _, pod := range f.pods() {
		w, isWanted := f.wanted[pod.Labels["app"]]
		isCurrent := pod.DeletionTimestamp == nil && pod.Spec.Containers[0].Image == cmp.Or(w.Image, "first")
		if isWanted && (!isCurrent || pod.Status.Phase != corev1.PodRunning) {
			return false
		}
		running[w.Name]++
	}
	for name, w := range f.wanted {
		if running[name] != w.Replicas {
			return false
		}
	}
	return true
}

func (f *liveFleet) ask(into any, arguments ...string) string {
	got := runInProcess(f.t, append(arguments, "--kubeconfig", f.Kubeconfig, "--output", "json")...)
	if err := json.Unmarshal([]byte(got.output), into); err != nil {
		f.t.Fatal(got.output)
	}
	return got.output
}

// realChange is one that can be asked about, and then made.
type realChange struct {
	arguments []string
	// make starts it. isMade is called until it holds, and may take it further.
	make   func()
	isMade func() bool
}

func (f *liveFleet) applying(manifest string, make func()) realChange {
	return realChange{arguments: []string{"-f", TempFile(f.t, "change.yaml", manifest)}, make: make}
}

func (f *liveFleet) updating(w sample.Workload) realChange {
	return f.applying(w.String(), func() { f.apply(w) })
}

func (f *liveFleet) draining(random *rand.Rand, node string) realChange {
	rule := sample.Pick(random, "maxUnavailable: 0", "maxUnavailable: 1", "maxUnavailable: 50%", "minAvailable: 1", "minAvailable: 2")
	f.Apply(f.t, sample.Budget("s0", rule))
	return f.evicting(node)
}

func (f *liveFleet) evicting(node string) realChange {
	evictAll := func() (isEmpty bool) {
		left := slices.DeleteFunc(f.pods(), func(pod corev1.Pod) bool { return pod.Spec.NodeName != node })
		for _, pod := range left {
			eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}
			// A refusal is the budget's. client-go would wait ten seconds and try again.
			f.Admin.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
				SubResource("eviction").MaxRetries(0).Body(eviction).Do(f.t.Context())
		}
		return len(left) == 0
	}
	return realChange{[]string{"--drain", node}, func() { f.Kubectl(f.t, "cordon", node) }, evictAll}
}

func (f *liveFleet) tainting(node sample.Node) realChange {
	node.Taints = "{key: reserved, effect: NoExecute}"
	change := f.applying(node.String(), func() {
		f.Kubectl(f.t, "patch", "node", node.Name, "--type=merge", "--patch", "spec: {taints: ["+node.Taints+"]}")
	})
	change.isMade = func() bool {
		return !slices.ContainsFunc(f.pods(), func(pod corev1.Pod) bool {
			tolerates := slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == "reserved" })
			return pod.Spec.NodeName == node.Name && !tolerates
		})
	}
	return change
}

// lowering sets a quota near what is in use, and then restarts a pod.
func (f *liveFleet) lowering(random *rand.Rand, fleet *sample.Fleet) realChange {
	cards := random.IntN(3) - 1
	for _, server := range fleet.Servers {
		cards += server.Cards * len(server.On)
	}
	quota := sample.Quota(fmt.Sprint("requests.nvidia.com/gpu: ", cards))
	return f.applying(quota, func() {
		f.Apply(f.t, quota)
		f.Kubectl(f.t, "wait", "resourcequota/team", "--for=jsonpath={.status.used}")
		f.Kubectl(f.t, "delete", "pod", f.pods()[0].Name, "--wait=false")
	})
}

var kindsOfChange = []string{"drain", "taint", "quota", "Deployment", "StatefulSet", "DaemonSet", "grown DaemonSet", "preemption"}

// prepare starts a generated fleet, and gives a change to it. It reports false if the scheduler has not placed the whole fleet.
func (f *liveFleet) prepare(random *rand.Rand, kind string) (realChange, bool) {
	fleet := sample.NewFleet(random, 1+random.IntN(3))
	for i := range fleet.Nodes {
		f.Create(f.t, fleet.Node(i).String())
	}
	agent := sample.Workload{Kind: "DaemonSet", Name: "agent", Replicas: len(fleet.Nodes), Pod: "tolerations: [{operator: Exists}], "}
	if kind == "DaemonSet" {
		agent.Resources = sample.Cards(1)
	}
	if kind == "grown DaemonSet" {
		agent.Pod += sample.Pick(random, "", "priorityClassName: high", "priorityClassName: high")
	}
	if kind == "DaemonSet" || kind == "grown DaemonSet" {
		f.apply(agent)
		f.Reach(untilItRuns, f.allRun)
	}
	for i, server := range fleet.Servers {
		w := server.Workload()
		if i == 0 && kind == "StatefulSet" {
			w.Kind = kind
		}
		f.apply(w)
	}
	if !f.Reach(untilItStays, f.allRun) {
		return realChange{}, false
	}
	next, node := f.wanted["s0"], fleet.Node(random.IntN(len(fleet.Nodes)))
	next.Image, next.Resources = "second", sample.Cards(fleet.Servers[0].Cards+sample.Pick(random, 0, 0, 1, 2))
	agent.Image = "second"
	switch kind {
	case "drain":
		return f.draining(random, node.Name), true
	case "taint":
		return f.tainting(node), true
	case "quota":
		return f.lowering(random, fleet), true
	case "Deployment":
		next.Spec = sample.Pick(random, "", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", "strategy: {rollingUpdate: {maxUnavailable: 1}}")
	case "DaemonSet":
		next = agent
		next.Spec = sample.Pick(random, "", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")
		next.Resources = sample.Cards(1 + random.IntN(2))
	case "grown DaemonSet":
		next = agent
		next.Resources = sample.Cards(1 + random.IntN(2))
	case "preemption":
		next = sample.Workload{Name: "urgent", Replicas: 1 + random.IntN(3), Resources: sample.Cards(2 + random.IntN(4)), Pod: "priorityClassName: high"}
		f.wanted = map[string]sample.Workload{} // Those that give way may wait.
	}
	return f.updating(next), true
}

func TestAChangeEndsAsTheCheckSaid(t *testing.T) {
	t.Parallel()
	f, said := startFleet(t), map[string]int{}
	for seed, made := uint64(0), 0; made < *realChanges; seed++ {
		f.clear()
		kind := kindsOfChange[made%len(kindsOfChange)]
		change, isReady := f.prepare(rand.New(rand.NewPCG(seed, 3)), kind)
		if !isReady {
			continue
		}
		made++
		var answer check.Answer
		printed := f.ask(&answer, append([]string{"check"}, change.arguments...)...)
		said[kind+": "+string(answer.Status)]++

		change.make()
		endsWell := f.Reach(patienceFor(answer.Status), func() bool { return (change.isMade == nil || change.isMade()) && f.allRun() })
		if answer.Status != fit.OrderDependent && (endsWell != (answer.Status == fit.Fits) || answer.Status == fit.Unverified) {
			t.Errorf("seed %d, %s: it ends well: %t\n%v\n%s\n%s", seed, kind, endsWell, f.wanted, printed, f.Kubectl(t, "get", "pods", "-o", "wide"))
		}
	}
	t.Log(said)
	f.RequireLoopback(t)
}

// The server fills in many fields of a template. None of them may read as a change to it, least of all on a cluster with no room to roll.
func TestWhatIsAppliedAgainChangesNothing(t *testing.T) {
	f := startFleet(t)
	f.clear()
	f.Create(t, sample.Node{Name: "gpu-1", Cards: 4}.String())
	const defaulted = `serviceAccountName: a, volumes: [{name: a, secret: {secretName: a}}, {name: b, emptyDir: {}}, {name: c, hostPath: {path: /a}},
		{name: d, projected: {sources: [{serviceAccountToken: {path: a}}, {downwardAPI: {items: [{path: b, fieldRef: {fieldPath: metadata.name}}]}}]}}],
		initContainers: [{name: a, image: "a:1", ports: [{containerPort: 80}], restartPolicy: Always, readinessProbe: {httpGet: {port: 80}},
		resources: {limits: {cpu: 0.5, memory: 1024Mi}}, env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}]`
	var manifests string
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "Job"} {
		w := sample.Workload{Kind: kind, Name: strings.ToLower(kind), Replicas: 1, Resources: sample.Cards(1), Pod: defaulted}
		f.apply(w)
		manifests += w.String()
	}
	Equal(t, "they run", f.Reach(untilItRuns, f.allRun), true)
	saved := TempFile(t, "saved.json", runInProcess(t, "snapshot", "--kubeconfig", f.Kubeconfig).output)
	for _, text := range []string{manifests, f.Kubectl(t, "get", "all", "-o", "yaml")} {
		for _, source := range [][]string{{"--kubeconfig", f.Kubeconfig}, {"--snapshot", saved}} {
			got := runInProcess(t, append(source, "check", "-f", TempFile(t, "all.yaml", text))...)
			Contains(t, got.output, "fits: this change breaks nothing.")
		}
	}
}
