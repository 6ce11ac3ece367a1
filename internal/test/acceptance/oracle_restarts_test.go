package acceptance

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

// restartCase is a change after which the pods of one workload are made again.
type restartCase struct {
	name    string
	objects string
	// running has that workload last.
	running []sample.Workload
	// staged is applied once they run, and before the question.
	staged, change string
	// drains has the node of the workload's first pod drained. Otherwise its pods are deleted.
	drains bool
	// replicas is how many it should have in the end.
	replicas int
	want     fit.Status
}

func restartsAfterAdmission() []restartCase {
	limits := func(fields string) string {
		return sample.Document(`{apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: default}, spec: {limits: [{type: Container, %s}]}}`, fields)
	}
	runtime := func(fields string) string {
		return sample.Document(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: gpu}, handler: a, %s}`, fields)
	}
	plain := []sample.Workload{{Name: "llm", Replicas: 1, Resources: sample.Cards(1)}}
	classed := []sample.Workload{{Name: "llm", Replicas: 1, Pod: "runtimeClassName: gpu"}}
	nodes, defaults := sample.Nodes(8, 8), limits("default: {cpu: 2}")
	tainted := sample.Node{Name: "gpu-1", Taints: "{key: gpu, effect: NoSchedule}"}.String()
	selects := func(node string) string { return runtime("scheduling: {nodeSelector: {kubernetes.io/hostname: " + node + "}}") }
	tolerates := func(key string) string { return runtime("scheduling: {tolerations: [{key: " + key + ", operator: Exists}]}") }
	return []restartCase{
		{name: "a default that no node holds", objects: nodes + defaults, running: plain, change: limits("default: {cpu: 80}"), replicas: 1, want: fit.NoFit},
		{name: "a lower default and bound", objects: nodes + defaults, running: plain, change: limits("max: {cpu: 1}, default: {cpu: 1}"), replicas: 1, want: fit.Fits},
		{name: "a class selects another node", objects: nodes + selects("gpu-1"), running: classed, change: selects("gpu-2"), replicas: 1, want: fit.Fits},
		{name: "a class loses a toleration", objects: tainted + tolerates("gpu"), running: classed, change: tolerates("other"), replicas: 1, want: fit.NoFit},
		{name: "a class gains an overhead", objects: nodes + runtime(""), running: classed, change: runtime("overhead: {podFixed: {cpu: 80}}"), replicas: 1, want: fit.NoFit},
	}
}

func restartsOfHeldUpdates() []restartCase {
	// A pod of 5 cards fits only the first node, and only once.
	nodes := sample.Nodes(8, 4)
	database := func(cards int, strategy string) sample.Workload {
		return sample.Workload{Kind: "StatefulSet", Name: "llm", Replicas: 2, Resources: sample.Cards(cards), Spec: "updateStrategy: " + strategy}
	}
	const canary, all, byHand = "{rollingUpdate: {partition: 1}}", "{rollingUpdate: {partition: 0}}", "{type: OnDelete}"
	running := []sample.Workload{database(2, canary)}
	return []restartCase{
		{name: "a canary", objects: nodes, running: running, change: database(5, canary).String(), replicas: 2, want: fit.Fits},
		{name: "the rest follow", objects: nodes, running: running, staged: database(5, canary).String(), change: database(5, all).String(), replicas: 2, want: fit.NoFit},
		{
			name: "a drain updates a pod", objects: sample.Nodes(8, 8) + sample.Budget("other", "minAvailable: 1"), drains: true, replicas: 2, want: fit.NoFit,
			running: []sample.Workload{database(2, byHand)}, staged: database(9, byHand).String(),
		},
	}
}

func restartsBesideOthers() []restartCase {
	server := func(replicas int) sample.Workload { return sample.Workload{Name: "llm", Replicas: replicas} }
	cache := func(replicas int, image string) sample.Workload {
		return sample.Workload{Name: "cache", Replicas: replicas, Image: image}
	}
	follower := server(1)
	follower.Pod = `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
		[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]}}`
	tied, nodes := []sample.Workload{cache(1, ""), follower}, sample.Nodes(8, 8)
	return []restartCase{
		{name: "what it follows is scaled to 0", objects: nodes, running: tied, change: cache(0, "").String(), replicas: 1, want: fit.NoFit},
		{name: "what it follows is updated", objects: nodes, running: tied, change: cache(1, "second").String(), replicas: 1, want: fit.Fits},
		{
			name: "a replica more frees a budget", objects: nodes + sample.Budget("llm", "minAvailable: 1"), drains: true, replicas: 2, want: fit.Fits,
			running: []sample.Workload{server(1)}, change: server(2).String(),
		},
	}
}

func TestARestartEndsAsTheCheckSaid(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	for _, c := range slices.Concat(restartsAfterAdmission(), restartsOfHeldUpdates(), restartsBesideOthers()) {
		f.clear()
		f.Apply(t, c.objects)
		for _, w := range c.running {
			f.apply(w)
		}
		Equal(t, c.name+": they run", f.Reach(untilItRuns, f.allRun), true)
		if c.staged != "" {
			f.Apply(t, c.staged)
			f.Kubectl(t, "wait", "statefulset/llm", "--for=jsonpath={.status.observedGeneration}=2")
			time.Sleep(untilItStays)
		}
		var drain realChange
		var arguments []string
		if c.drains {
			drain = f.evicting(f.podsOf("llm")[0].Spec.NodeName)
			arguments = drain.arguments
		}
		if c.change != "" {
			arguments = append(arguments, "-f", TempFile(t, "change.yaml", c.change))
		}
		var answer check.Answer
		printed := f.ask(&answer, append([]string{"check"}, arguments...)...)
		Equal(t, c.name+"\n"+printed, answer.Status, c.want)

		if c.change != "" {
			f.Apply(t, c.change)
		}
		// Admission sees an edit only once its cache has it.
		time.Sleep(untilItStays / 4)
		if c.drains {
			drain.make()
		} else {
			f.Kubectl(t, "delete", "pods", "--selector", "app=llm", "--wait=false")
		}
		runsAgain := f.Reach(patienceFor(c.want), func() bool { return (!c.drains || drain.isMade()) && f.runs("llm", c.replicas) })
		Equal(t, c.name+": it runs again\n"+f.Kubectl(t, "get", "pods", "-o", "wide"), runsAgain, c.want == fit.Fits)
	}
}

func (f *liveFleet) podsOf(app string) []corev1.Pod {
	return slices.DeleteFunc(f.pods(), func(pod corev1.Pod) bool { return pod.Labels["app"] != app })
}

func (f *liveFleet) runs(app string, replicas int) bool {
	pods := f.podsOf(app)
	isDown := func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning }
	return len(pods) == replicas && !slices.ContainsFunc(pods, isDown)
}
