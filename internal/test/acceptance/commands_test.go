package acceptance

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// run starts the provider's binary in a workspace, as a person would, and requires an exit code.
func run(t testing.TB, w *Workspace, wantCode int, arguments ...string) string {
	t.Helper()
	command := exec.Command(providerBinary(t), arguments...)
	command.Dir, command.Env = w.Dir, w.Env
	printed, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code != wantCode {
		t.Errorf("%v exits with %d; want %d\n%s", arguments, code, wantCode, printed)
	}
	return string(printed)
}

func TestHelpVersionAndBadUsage(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	Contains(t, run(t, w, 0, "--help"), "snapshot", "report", "check", "explain")
	Contains(t, run(t, w, 0, "--version"), "terraform-provider-aiinfra dev")
	Contains(t, run(t, w, 2, "reprot"), "The nearest are report")
	for _, name := range []string{"snapshot", "report", "check", "explain"} {
		Contains(t, run(t, w, 0, name, "--help"), "Usage:", "kubeconfig")
		Contains(t, run(t, w, 0, name, "--version"), "terraform-provider-aiinfra dev")
		Contains(t, run(t, w, 2, name, "--nope"), "nope", "--help")
	}
}

func TestTheReportCommand(t *testing.T) {
	c, w := cluster(t, gpuNodes()[0]), terraform(t)
	Contains(t, run(t, w, 0, "report", "--snapshot", "lab.json"), "16 cards: 0 in use", "The catalog has no offers")
	Contains(t, run(t, w, 1, "report", "--snapshot", "lab.json", "--catalog", "absent"), "absent")
	w.Configure(onLab, wholeCatalog).Edit("main.tf", "lab = {}", "lab = { min_instances = 2 }").Apply().Silent()
	Contains(t, run(t, w, 0, "report", "--snapshot", "lab.json", "--fail-on", "no_fit"), "2 offers on 1 cluster: 2 fits", "small lab fits 16 16 0")
	Contains(t, run(t, w, 0, "report", "--kubeconfig", c.Kubeconfig), "large lab no_fit 1 1 - 0 nodes")
	Contains(t, run(t, w, 3, "report", "--kubeconfig", c.Kubeconfig, "--context", "lab=test", "--fail-on", "degraded,no_fit", "--format", "markdown"), "| **no_fit** | `large` |", "1 offer did not pass")
	Contains(t, run(t, w, 0, "report", "--snapshot", "lab=lab.json", "--format", "json"), `"max_instances": 16`)
	Contains(t, run(t, w, 1, "report", "--snapshot", "lab=absent.json"), "unverified", "there is no such file")
	Contains(t, run(t, w, 2, "report", "--snapshot", "lbs=lab.json"), "The nearest is lab")
	Contains(t, run(t, w, 2, "report", "--snapshot", "lab.json", "--format", "htm"), "use one of html")
}

func TestExplain(t *testing.T) {
	t.Parallel()
	c, w := withQuota(t), terraform(t)
	c.Kill("kube-scheduler")
	w.Configure(provider("", reaching(c, AdminToken)), wholeCatalog).Apply().OK()
	for _, busy := range []*corev1.Pod{Pod("busy-1", "gpu-1", "", "cpu=8 nvidia.com/gpu=6"), Pod("busy-2", "gpu-2", "", "cpu=8 nvidia.com/gpu=7")} {
		busy.Spec.RestartPolicy = corev1.RestartPolicyNever
		c.AddPods(t, busy)
	}
	pod := func(name, resources, rest string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default}, spec: {containers: [{name: main, image: none, resources: {limits: {%s}}}%s}}`, name, resources, cmp.Or(rest, "]"))
	}
	c.Create(t,
		pod("too-big", "cpu: 65, nvidia.com/gpu: 1", ""), pod("waiting", "cpu: 8, nvidia.com/gpu: 4", ""),
		pod("sidecar", "cpu: 60, nvidia.com/gpu: 1", ", {name: proxy, image: none, resources: {requests: {cpu: 6}}}]"),
		pod("elsewhere", "cpu: 1", "], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}]}}}"),
		pod("volume", "cpu: 1", "], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"), pod("gated", "cpu: 1", "], schedulingGates: [{name: example.com/wait}]"),
		`{apiVersion: batch/v1, kind: Job, metadata: {name: train, namespace: quota}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {cpu: 1, nvidia.com/gpu: 8}}}]}}}}`)
	t.Cleanup(func() { c.DeleteAll(t, "/apis/batch/v1/namespaces/quota/jobs") })
	var log requestLog
	w.Write("kubeconfig", fmt.Sprintf("{current-context: lab, contexts: [{name: lab, context: {cluster: lab}}], clusters: [{name: lab, cluster: {server: %q}}]}", c.Proxy(t, log.record)))
	w.Write("lab.json", run(t, w, 0, "snapshot", "--kubeconfig", "kubeconfig"))

	for target, want := range map[string]struct {
		code  int
		parts []string
	}{
		"default/too-big":   {3, []string{"is stopped by the nodes. Waiting will not help", "{cpu: 64}", "Offered specs that would run now: small."}},
		"default/sidecar":   {3, []string{"Waiting will not help", "{cpu: 58}"}},
		"default/waiting":   {3, []string{"Waiting will help", "nvidia.com/gpu: 2"}},
		"default/elsewhere": {3, []string{"Waiting will not help", "zone NotIn a"}},
		"default/gated":     {3, []string{"held by the scheduling gate example.com/wait"}},
		"default/volume":    {3, []string{"Waiting will not help", "data"}},
		"default/busy-1":    {0, []string{"is on the node gpu-1 already"}},
		"default/too-bgi":   {1, []string{"The nearest are too-big"}},
		"quota/train":       {3, []string{"Job quota/train is stopped by", "quota", "Waiting will not help", "would run now: small."}},
	} {
		printed := run(t, w, want.code, "explain", "--kubeconfig", "kubeconfig", target)
		Contains(t, printed, want.parts...)
		if strings.HasPrefix(target, "default/") {
			Contains(t, run(t, w, want.code, "explain", "--snapshot", "lab.json", "--catalog", "aiinfra-catalog", target), want.parts...)
		}
	}
	Contains(t, run(t, w, 3, "explain", "--kubeconfig", "kubeconfig", "-A"), "too-big", "elsewhere", "gated")
	Contains(t, run(t, w, 3, "explain", "--kubeconfig", "kubeconfig", "-n", "quota", "--format", "json"), "quota/Job/train")

	// The roles of 0.2.0 answer what they can, and name the role that the rest needs.
	token := c.Token(t, "aiinfra-reader", "aiinfra-path-reader")
	w.Write("older-roles", strings.Replace(ReadFile(t, c.Kubeconfig), AdminToken, token, 1))
	Contains(t, run(t, w, 3, "explain", "--kubeconfig", "older-roles", "default/too-big"), "Waiting will not help", "{cpu: 64}")
	Contains(t, run(t, w, 3, "explain", "--kubeconfig", "older-roles", "default/volume"), "aiinfra-workload-reader")
	for request := range log.take() {
		Contains(t, request, "GET ")
	}
}

func TestExplainTakesAWorkloadWhole(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	flavor := func(name string) string {
		return "{name: " + name + ", resources: [{name: nvidia.com/gpu, nominalQuota: 1}]}"
	}
	const card = "image: none, resources: {limits: {nvidia.com/gpu: 1}}"
	w.Write("dump.yaml", strings.Join([]string{"",
		`{kind: Node, metadata: {name: a, annotations: {hami.io/node-nvidia-register: 'c0,10,9,100,T4,0,true:c1,10,9,100,T4,0,true:'}}, status: {allocatable: {cpu: 8, pods: 9, nvidia.com/gpu: 20}}}`,
		`{kind: Namespace, metadata: {name: team}}`, `{kind: LocalQueue, metadata: {name: default, namespace: team}, spec: {clusterQueue: q}}`,
		`{kind: ResourceFlavor, metadata: {name: a}}`, `{kind: ResourceFlavor, metadata: {name: b}}`,
		`{kind: ClusterQueue, metadata: {name: q}, spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [` + flavor("a") + ", " + flavor("b") + `]}]}}`,
		`{kind: Job, metadata: {name: pair, namespace: team}, spec: {suspend: true, parallelism: 2, template: {spec: {schedulerName: hami-scheduler, containers: [{name: a, ` + card + `}]}}}}`,
		`{kind: Pod, metadata: {name: twice, namespace: team}, spec: {containers: [{name: a, ` + card + `}, {name: b, ` + card + `}]}}`,
	}, "\n---\n"))
	Contains(t, run(t, w, 3, "explain", "--snapshot", "dump.yaml", "team/pair"), "is suspended: Kueue has not admitted it", "one flavor")
	Contains(t, run(t, w, 3, "explain", "--snapshot", "dump.yaml", "team/twice"), "Only HAMi hands out", "The container b asks for nvidia.com/gpu too")
}

func TestExplainPassesNothingThatDoesNotRun(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	dump := TempFile(t, "dump.yaml", strings.Join([]string{"",
		`{kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 8, pods: 9}}}`,
		`{kind: Namespace, metadata: {name: team}}`,
		`{kind: Pod, metadata: {name: pull, namespace: team, ownerReferences: [{kind: Job, name: train}]}, spec: {nodeName: a, containers: [{name: a}]},` +
			` status: {containerStatuses: [{name: a, state: {waiting: {reason: ImagePullBackOff, message: private/image}}}]}}`,
	}, "\n---\n"))
	saved := snapshotOf(t, Case{Dump: dump})
	Lacks(t, ReadFile(t, saved), "private/image")
	for _, source := range []string{dump, saved} {
		Contains(t, run(t, w, 3, "explain", "--snapshot", source, "team/pull"), "ImagePullBackOff", "node a")
		Contains(t, run(t, w, 3, "explain", "--snapshot", source, "team/train"), "ImagePullBackOff")
		Contains(t, run(t, w, 1, "explain", "--snapshot", source, "-n", "taem"), "there is no namespace taem", "team")
	}
}

func TestCheckNamesAnObjectThatIsDefinedTwice(t *testing.T) {
	t.Parallel()
	w := terraform(t)
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: train}, spec: {containers: [{name: a, resources: {limits: {cpu: %d}}}]}}`
	w.Write("lab.json", w.Read("lab.json")+wholeCluster)
	w.Write("a.yaml", fmt.Sprintf(pod, 99))
	w.Write("b.yaml", fmt.Sprintf(pod, 1))
	Contains(t, run(t, w, 0, "check", "--snapshot", "lab.json", "-f", "a.yaml", "-f", "b.yaml"), "starts 1 pod", "is also at a.yaml:1")
	Lacks(t, run(t, w, 0, "check", "--snapshot", "lab.json", "-f", "b.yaml", "-f", "b.yaml"), "is also at")
}
