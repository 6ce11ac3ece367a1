package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/sample"
)

// outcome is the two statuses, and each row's effect and object.
func outcome(a *Answer) string {
	text := string(a.Status)
	if a.StatusNow != a.Status {
		text += ", now " + string(a.StatusNow)
	}
	for _, row := range a.Affected {
		text += fmt.Sprintf("; %s %s", row.Effect, strings.TrimPrefix(row.Object, "default/"))
	}
	return text
}

func with(w Workload, change func(*Workload)) Workload { change(&w); return w }

var (
	server  = Workload{Name: "llm", Replicas: 2, Resources: Cards(4)}
	trainer = Workload{Kind: "Job", Name: "train", Replicas: 1, Resources: Cards(8)}
	agent   = Workload{Kind: "DaemonSet", Name: "agent", Resources: "cpu: 1", Pod: "priorityClassName: system-node-critical"}
	// unrelated stands for the budgets having been saved.
	unrelated = Budget("other", "minAvailable: 1")
)

type scenario struct {
	cluster  string
	input    change.Input
	want     string
	mentions string
}

func verify(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			answer := ask(t, s.cluster, s.input)
			Equal(t, answer.Text(), outcome(answer), s.want)
			Contains(t, answer.Text(), s.mentions)
			saved := askOfSnapshot(t, s.cluster, s.input)
			Equal(t, "from a snapshot: "+saved.Text(), outcome(saved), s.want)
		})
	}
}

func TestDrainsAndLosses(t *testing.T) {
	running := server.On("gpu-1", "gpu-1")
	bare := Document(`{apiVersion: v1, kind: Pod, metadata: {name: shell, namespace: default}, spec: {nodeName: gpu-1, containers: [{name: a}]}}`)
	verify(t, map[string]scenario{
		"room elsewhere":          {Nodes(8, 8) + running + unrelated, draining("gpu-1"), "fits; moves Deployment/llm", "1 node is drained"},
		"no budgets were saved":   {Nodes(8, 8) + running, draining("gpu-1"), "unverified; moves Deployment/llm", "poddisruptionbudgets"},
		"a loss needs no budgets": {Nodes(8, 8) + running + Budget("llm", "maxUnavailable: 0"), losing("gpu-1"), "fits; moves Deployment/llm", ""},
		"a budget of none":        {Nodes(8, 8) + running + Budget("llm", "minAvailable: 100%"), draining("gpu-1"), "no_fit; blocks Deployment/llm", ""},
		"a pod with no owner":     {Nodes(8, 8) + bare + unrelated, draining("gpu-1"), "no_fit; lost Pod/shell", ""},
		"a job starts over":       {Nodes(8, 8) + trainer.On("gpu-1") + unrelated, draining("gpu-1"), "fits; moves Job/train", "over"},
		"a Job has no scale": {Nodes(8, 8) + trainer.On("gpu-1") + Budget("train", "maxUnavailable: 1"), draining("gpu-1"), "no_fit; blocks Job/train", "minAvailable"},
		"a budget that needs none": {Nodes(8, 8) + trainer.On("gpu-1") + Budget("train", "minAvailable: 0"), draining("gpu-1"), "fits; moves Job/train", ""},
		"a budget that fails to sync": {
			Nodes(8, 8) + running + strings.Replace(Budget("llm", "maxUnavailable: 1"), "spec:", "status: {conditions: [{reason: SyncFailed}]}, spec:", 1),
			draining("gpu-1"), "no_fit; blocks Deployment/llm", "no scale",
		},
		"only in some orders": {
			Nodes(8, 4, 2) + with(server, func(w *Workload) { w.Name, w.Resources = "embed", Cards(2) }).On("gpu-1") + server.On("gpu-1"),
			losing("gpu-1"), "order_dependent; pending Deployment/llm; moves Deployment/embed", "",
		},
		"a pod that waited before": {Nodes(4, 0) + server.On("gpu-1", "") + unrelated, draining("gpu-2"), "fits", ""},
	})
}

func TestAJobWithTooFewRetriesIsLost(t *testing.T) {
	const ignores = "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}"
	const failsOnAnyCode = "podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}]}"
	drained := func(spec string, pods int, want, mentions string) scenario {
		job := Workload{Kind: "Job", Name: "train", Resources: Cards(1), Spec: spec}
		return scenario{Nodes(8, 8) + job.On(slices.Repeat([]string{"gpu-1"}, pods)...) + unrelated, draining("gpu-1"), want, mentions}
	}
	const lost, moves = "no_fit; lost Job/train", "fits; moves Job/train"
	verify(t, map[string]scenario{
		"none":                     drained("backoffLimit: 0", 1, lost, "backoffLimit"),
		"just enough":              drained("backoffLimit: 2", 2, moves, ""),
		"past the default":         drained("", 7, lost, ""),
		"used up before":           drained("backoffLimit: 2}, status: {failed: 2", 1, lost, ""),
		"a disruption is ignored":  drained("backoffLimit: 0, "+ignores, 1, moves, ""),
		"any exit code fails it":   drained(failsOnAnyCode, 1, lost, ""),
		"none for an index":        drained("backoffLimitPerIndex: 0", 1, lost, ""),
		"one for each of 8 shards": drained("backoffLimitPerIndex: 1", 8, moves, ""),
	})
}

func TestUpdates(t *testing.T) {
	next := with(server, func(w *Workload) { w.Image = "second" })
	stopsOne := with(next, func(w *Workload) { w.Spec = "strategy: {rollingUpdate: {maxUnavailable: 1}}" })
	other := with(server, func(w *Workload) { w.Name, w.Replicas = "other", 1 })
	stateful := with(server, func(w *Workload) { w.Kind = "StatefulSet" })
	hungry := Workload{Kind: "DaemonSet", Name: "agent", Resources: "cpu: 40"}
	surging := with(hungry, func(w *Workload) {
		w.Image, w.Spec = "second", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	})
	full := Nodes(8) + server.On("gpu-1", "gpu-1")
	revision := func(image string) string {
		return Document(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: llm, namespace: default},
			spec: {template: {spec: {containers: [{image: %s, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}`, image)
	}
	served := revision("first") + Document(`{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default, labels: {serving.knative.dev/service: llm},
		ownerReferences: [{apiVersion: serving.knative.dev/v1, kind: Service, name: llm, controller: true}]},
		spec: {nodeName: gpu-1, containers: [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]}}`)
	verify(t, map[string]scenario{
		"nothing changes":            {full, applying(t, server), "fits", ""},
		"no room to surge":           {full, applying(t, next), "no_fit", "maxUnavailable"},
		"one stops first":            {full, applying(t, stopsOne), "fits", ""},
		"the quota has no room":      {Nodes(8, 8) + Quota("requests.nvidia.com/gpu: 8") + server.On("gpu-1", "gpu-1"), applying(t, next), "no_fit", "stalls"},
		"another takes the room":     {Nodes(8, 4) + server.On("gpu-1", "gpu-1"), applying(t, next, other), "no_fit", "stalls"},
		"a StatefulSet stops first":  {Nodes(8) + stateful.On("gpu-1", "gpu-1"), applying(t, with(stateful, func(w *Workload) { w.Image = "second" })), "fits", ""},
		"new, and cannot roll later": {Nodes(8), applying(t, server), "fits", "maxUnavailable"},
		"new, at 0 replicas":         {Nodes(2), applying(t, with(server, func(w *Workload) { w.Replicas = 0 })), "no_fit", "scaled up"},
		"scaled to 0":                {full, applying(t, with(server, func(w *Workload) { w.Replicas = 0 })), "fits", ""},
		"a DaemonSet that surges":    {Nodes(8) + hungry.On("gpu-1"), applying(t, surging), "no_fit", "stalls"},
		"two revisions at once":      {Nodes(8) + served, applying(t, revision("second")), "no_fit", "stalls"},
		"two revisions, with room":   {Nodes(8, 8) + served, applying(t, revision("second")), "fits", ""},
	})
}

func TestPodsThatKeepRunning(t *testing.T) {
	running := Nodes(8, 8) + server.On("gpu-1", "gpu-2")
	hungry := with(server, func(w *Workload) { w.Resources += ", cpu: 60" })
	grown := with(agent, func(w *Workload) { w.Resources = "cpu: 8" })
	tainted := Node{Name: "gpu-1", Cards: 8, Taints: "{key: reserved, effect: NoSchedule}"}
	small := Workload{Name: "small", Resources: Cards(1)}
	urgent := with(trainer, func(w *Workload) { w.Pod = "priorityClassName: high" })
	verify(t, map[string]scenario{
		"a lower quota":            {running + Quota("requests.nvidia.com/gpu: 16"), applying(t, Quota("requests.nvidia.com/gpu: 4")), "no_fit; cannot_restart Deployment/llm", ""},
		"a quota that was too low": {running + Quota("requests.nvidia.com/gpu: 4"), applying(t, Quota("requests.nvidia.com/gpu: 4, pods: 9")), "fits", ""},
		"a taint, with room":       {running, applying(t, tainted), "fits", ""},
		"a taint, with none":       {Nodes(8) + server.On("gpu-1"), applying(t, tainted), "no_fit; cannot_restart Deployment/llm", ""},
		"a DaemonSet grows":        {Nodes(8) + agent.On("gpu-1") + hungry.On("gpu-1"), applying(t, grown), "no_fit; pending Deployment/llm", ""},
		"its victim may be either": {
			Nodes(8, 2) + agent.On("gpu-1", "gpu-2") + with(server, func(w *Workload) { w.Resources = Cards(7) }).On("gpu-1") + small.On("gpu-1"),
			applying(t, with(agent, func(w *Workload) { w.Resources = Cards(1) })), "order_dependent; pending Deployment/llm; moves Deployment/small", "",
		},
		"a job of higher priority":   {running + PriorityClass("high", 10), applying(t, urgent), "fits; preempted Deployment/llm", ""},
		"a job beside servers":       {running, applying(t, trainer), "no_fit", ""},
		"a job beside one that ends": {Nodes(8) + with(trainer, func(w *Workload) { w.Name = "earlier" }).On("gpu-1"), applying(t, trainer), "fits, now no_fit", ""},
	})
}

func TestNodesThatAreDown(t *testing.T) {
	nodes := strings.Replace(Nodes(8, 8, 8), `status: "True"`, `status: "Unknown"`, 1)
	updated := func(w Workload, spec, want string) scenario {
		w.Spec = spec
		return scenario{nodes + w.On("gpu-1", "gpu-2"), applying(t, with(w, func(w *Workload) { w.Image = "second" })), want, ""}
	}
	verify(t, map[string]scenario{
		"a budget holds its pod":    {nodes + server.On("gpu-1") + Budget("llm", "minAvailable: 1"), draining("gpu-1"), "no_fit; blocks Deployment/llm", ""},
		"none does":                 {nodes + server.On("gpu-1") + unrelated, draining("gpu-1"), "fits", ""},
		"a DaemonSet":               updated(agent, "", "no_fit"),
		"one that spares two nodes": updated(agent, "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}", "fits"),
		"a Deployment that rolls":   updated(server, "", "fits"),
		"one that is recreated":     updated(server, "strategy: {type: Recreate}", "no_fit"),
		"a StatefulSet":             updated(with(server, func(w *Workload) { w.Kind = "StatefulSet" }), "", "no_fit"),
	})
}

func TestEditsToQueuesAndAutoscalers(t *testing.T) {
	queue := func(policy string) string {
		return Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: all}, spec: {stopPolicy: %s}}`, policy)
	}
	queued := Nodes(8) + queue("None") + strings.ReplaceAll(trainer.On("gpu-1"), "labels: {app:", "labels: {kueue.x-k8s.io/queue-name: team, app:") +
		Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team, namespace: default}, spec: {clusterQueue: all}}`)
	scaled := func(least int) string {
		return Document(`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: a}, spec: {scaleTargetRef: {name: llm}, minReplicaCount: %d}}`, least)
	}
	pool := func(class string) string {
		return Document(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}, spec: {template: {spec: {nodeClassRef: {name: %s}}}}}`, class)
	}
	verify(t, map[string]scenario{
		"a queue is held":      {queued, applying(t, queue("Hold")), "fits", ""},
		"a queue is drained":   {queued, applying(t, queue("HoldAndDrain")), "no_fit; pending Job/train", "HoldAndDrain"},
		"KEDA's minimum fits":  {Nodes(8) + server.On("gpu-1"), applying(t, scaled(2)), "fits", "starts 1 pod"},
		"it does not":          {Nodes(8) + server.On("gpu-1"), applying(t, scaled(3)), "no_fit", ""},
		"a pool's class stays": {Nodes(8) + pool("a"), applying(t, pool("a")), "fits", ""},
		"a pool has another":   {Nodes(8) + pool("a"), applying(t, pool("b")), "unverified", "nodeClassRef"},
	})
}

func TestWhatPodsDependOn(t *testing.T) {
	account := func(name string) string {
		return Document(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, namespace: default}}`, name)
	}
	named := with(server, func(w *Workload) { w.Pod = "serviceAccountName: llm" })
	nightly := func(spec string) string {
		return Document(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: default}, spec: {%s jobTemplate:
			{spec: {template: {spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}}}`, spec)
	}
	claim := func(size string) string {
		return Document(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: models, namespace: default},
			spec: {storageClassName: disk, resources: {requests: {storage: %s}}}}`, size)
	}
	class := func(expands bool) string {
		return Document(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: a, allowVolumeExpansion: %t}`, expands)
	}
	restricted := Document(`{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	verify(t, map[string]scenario{
		"an account that is missing": {Nodes(8) + account("default"), applying(t, named), "no_fit", "ServiceAccount"},
		"one that comes with it":     {Nodes(8) + account("default"), applying(t, named, account("llm")), "fits", ""},
		"a CronJob's last node":      {Nodes(8, 4) + nightly(""), losing("gpu-1"), "no_fit; cannot_restart CronJob/nightly", "next run"},
		"one that has another":       {Nodes(8, 8) + nightly(""), losing("gpu-1"), "fits", ""},
		"one that is suspended":      {Nodes(8, 4) + nightly("suspend: true,"), losing("gpu-1"), "fits", ""},
		"one that never fitted":      {Nodes(4, 4) + nightly(""), losing("gpu-1"), "fits", ""},
		"a CronJob's quota":          {Nodes(8) + nightly(""), applying(t, Quota("requests.nvidia.com/gpu: 4")), "no_fit; cannot_restart CronJob/nightly", ""},
		"one that is applied with it": {Nodes(8) + nightly(`schedule: "@daily",`), applying(t, nightly(`schedule: "@daily",`), Quota("requests.nvidia.com/gpu: 4")), "no_fit; cannot_restart CronJob/nightly", ""},
		"a claim that may grow":      {Nodes(8) + class(true) + claim("1Gi"), applying(t, claim("2Gi")), "fits", ""},
		"one that may not":           {Nodes(8) + class(false) + claim("1Gi"), applying(t, claim("2Gi")), "no_fit", "allowVolumeExpansion"},
		"a stricter namespace":       {Nodes(8) + server.On("gpu-1"), applying(t, restricted), "unverified", "Pod Security"},
		"one that has no pods":       {Nodes(8), applying(t, restricted), "fits", ""},
	})
}

func TestAWorkloadThatIsScaledToZero(t *testing.T) {
	idle := Workload{Name: "llm", Resources: Cards(8)}
	autoscaler := Document(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-a, namespace: default},
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: llm}, minReplicas: 1}}`)
	scaled := func(fields string) string {
		return Document(`{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: a}, spec: {scaleTargetRef: {name: llm}, %s}}`, fields)
	}
	autoscaled := Nodes(8, 4) + idle.String() + autoscaler
	larger := with(idle, func(w *Workload) { w.Resources = Cards(16) })
	const stranded = "no_fit; cannot_restart Deployment/llm"
	verify(t, map[string]scenario{
		"its last node is lost":       {autoscaled, losing("gpu-1"), stranded, "next run"},
		"another is":                  {autoscaled, losing("gpu-2"), "fits", ""},
		"it has no autoscaler":        {Nodes(8, 4) + idle.String(), losing("gpu-1"), "fits", ""},
		"it is applied with a quota":  {autoscaled, applying(t, idle, Quota("requests.nvidia.com/gpu: 4")), stranded, ""},
		"it outgrows the nodes":       {autoscaled, applying(t, larger), "no_fit", "scaled up"},
		"it does with no autoscaler":  {Nodes(8, 4) + idle.String(), applying(t, larger), "fits", ""},
		"KEDA's minimum starts it":    {autoscaled, applying(t, scaled("minReplicaCount: 1")), "fits", "starts 1 pod"},
		"that minimum has no room":    {autoscaled, applying(t, scaled("minReplicaCount: 2")), "no_fit", ""},
		"the minimum is for when busy": {autoscaled, applying(t, scaled("minReplicaCount: 2, idleReplicaCount: 0")), "fits", ""},
	})
}

func TestAPodIsMadeAgainFromItsTemplate(t *testing.T) {
	bare := with(agent, func(w *Workload) { w.Resources = "" })
	pinned := with(server, func(w *Workload) { w.Pod = "nodeName: gpu-1" })
	pinnedOnce := Nodes(8, 8) + strings.Replace(pinned.On("gpu-1"), `nodeName: "gpu-1", `, "", 1)
	patient := with(server, func(w *Workload) { w.Pod = "tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]" })
	tainted := Node{Name: "gpu-1", Cards: 8, Taints: "{key: a, effect: NoExecute}"}
	byDefault := Document(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 1, globalDefault: true}`)
	scoped := Document(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: default},
		spec: {hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [usual]}]}}}`)
	spread := with(server, func(w *Workload) {
		w.Pod = "topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: llm}}}]"
	})
	racked := Node{Name: "gpu-1", Cards: 8, Labels: "rack: a"}.String() + Node{Name: "cpu-1"}.String() + spread.On("gpu-1", "gpu-1")
	limits := func(fields string) string {
		return Document(`{apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: default}, spec: {limits: [{type: Container, %s}]}}`, fields)
	}
	ofOperator := Nodes(8) + limits("default: {cpu: 2}") + Document(`{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default,
		ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: ray, controller: true}]},
		spec: {nodeName: gpu-1, containers: [{name: a, resources: {limits: {cpu: 2}}}]}}`)
	sized := with(server, func(w *Workload) { w.Resources = "cpu: 4" }).On("gpu-1")
	ofEarlierDefault := Nodes(8) + limits("default: {cpu: 2}") + strings.Replace(sized, "cpu: 4", "", 2)
	bounded := applying(t, limits("default: {cpu: 2}, max: {cpu: 2}"))
	const stranded = "no_fit; cannot_restart Deployment/llm"
	verify(t, map[string]scenario{
		"a bound, over an earlier default": {ofEarlierDefault, bounded, "unverified; cannot_restart Deployment/llm", "may have added"},
		"over what the template states": {Nodes(8) + sized, bounded, stranded, ""},
		"an unseen template, and a new default": {ofOperator, applying(t, limits("default: {cpu: 80}")), "unverified; cannot_restart RayCluster/ray", "may have added"},
		"and only a new bound": {ofOperator, applying(t, limits("default: {cpu: 2}, max: {cpu: 4}")), "fits", ""},
		"a DaemonSet's pod outgrows it": {Nodes(8) + bare.On("gpu-1"), applying(t, limits("default: {cpu: 80}")), "unverified; cannot_restart DaemonSet/agent", "gpu-1"},
		"it could not restart before": {tainted.String() + server.On("gpu-1"), applying(t, byDefault), "fits", ""},
		"it names its node":             {pinnedOnce, losing("gpu-1"), "no_fit; pending Deployment/llm", "gpu-1"},
		"a taint, tolerated a while":    {Nodes(8) + patient.On("gpu-1"), applying(t, tainted), "no_fit; pending Deployment/llm", ""},
		"a new default class":           {Nodes(8) + server.On("gpu-1"), applying(t, byDefault), "fits", ""},
		"one that a quota shuts out":    {Nodes(8) + scoped + server.On("gpu-1"), applying(t, byDefault), stranded, ""},
		"a new domain with no cards":    {racked, applying(t, Node{Name: "cpu-1", Labels: "rack: b"}), stranded, "Once restarted"},
		"a label that it does not use":  {racked, applying(t, Node{Name: "cpu-1", Labels: "team: b"}), "fits", ""},
	})
}

func TestAnUpdateThatWasHeld(t *testing.T) {
	paused := with(server, func(w *Workload) { w.Spec = "paused: true}, status: {replicas: 2, updatedReplicas: 0" })
	current := with(server, func(w *Workload) { w.Spec = "paused: true}, status: {replicas: 2, updatedReplicas: 2" })
	next := with(server, func(w *Workload) { w.Image = "second" })
	staged := func(replicas int, image string) Workload {
		return Workload{Kind: "StatefulSet", Name: "db", Replicas: replicas, Image: image, Spec: "updateStrategy: {rollingUpdate: {partition: 2}}"}
	}
	counted := Document(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: default},
		spec: {hard: {count/replicasets.apps: 1}}, status: {used: {count/replicasets.apps: 1}}}`)
	verify(t, map[string]scenario{
		"is resumed with no room":    {Nodes(8) + paused.On("gpu-1", "gpu-1"), applying(t, server), "no_fit", "stalls"},
		"stays paused":               {Nodes(8) + paused.On("gpu-1", "gpu-1"), applying(t, paused), "fits", ""},
		"has nothing left to update": {Nodes(8) + current.On("gpu-1", "gpu-1"), applying(t, server), "fits", ""},
		"grows below its partition": {Nodes(8, 8) + staged(1, "first").On("gpu-1"), applying(t, staged(3, "second")), "unverified", "partition"},
		"can make no ReplicaSet":     {Nodes(8, 8) + counted + server.On("gpu-1", "gpu-1"), applying(t, next), "no_fit", "count/replicasets.apps"},
	})
}

func TestABudgetCountsTheReplicasThatTheChangeLeaves(t *testing.T) {
	stateful := with(server, func(w *Workload) { w.Kind = "StatefulSet" })
	running := Nodes(8, 8, 8) + stateful.On("gpu-1", "gpu-2", "gpu-3")
	ofLeader := strings.Replace(running, "name: llm-0, namespace: default, labels: {", "name: llm-0, namespace: default, labels: {role: leader, ", 1) +
		strings.Replace(Budget("llm", "minAvailable: 1"), "app: llm", "role: leader", 1)
	drained := func(cluster string, replicas int) string {
		scaled := applying(t, with(stateful, func(w *Workload) { w.Replicas = replicas }))
		answer, err := Check(t.Context(), clientOf(t, cluster), Question{Cluster: "lab", Inputs: []change.Input{scaled, draining("gpu-1")}})
		Must(t, err)
		return outcome(answer)
	}
	const moves, blocks = "fits; moves StatefulSet/llm", "no_fit; blocks StatefulSet/llm"
	Equal(t, "as many", drained(running+Budget("llm", "minAvailable: 2"), 3), moves)
	Equal(t, "fewer", drained(running+Budget("llm", "minAvailable: 2"), 2), blocks)
	Equal(t, "more", drained(running+Budget("llm", "minAvailable: 3"), 4), moves)
	Equal(t, "more that it does not select", drained(ofLeader, 4), blocks)
}

func TestAPodIsCreditedOnlyWithWhatItHolds(t *testing.T) {
	limited := func(cpu int) Workload {
		return Workload{Name: "web", Replicas: 1, Resources: fmt.Sprint("cpu: ", cpu), Spec: "strategy: {type: Recreate}"}
	}
	beside := with(limited(6), func(w *Workload) { w.Name = "beside" })
	queue := func(name string) string {
		return Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: %s, namespace: default}, spec: {clusterQueue: %[1]s}}`, name) +
			Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: %s}, spec: {namespaceSelector: {}, resourceGroups:
				[{coveredResources: [nvidia.com/gpu], flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}]}]},
				status: {flavorsReservation: [{name: any, resources: [{name: nvidia.com/gpu, total: 4}]}]}}`, name)
	}
	inQueue := func(text, queue string) string {
		return strings.ReplaceAll(text, "labels: {app:", "labels: {kueue.x-k8s.io/queue-name: "+queue+", app:")
	}
	one := with(server, func(w *Workload) { w.Replicas, w.Spec = 1, "strategy: {type: Recreate}" })
	queues := Document(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}`) + queue("a") + queue("b") +
		inQueue(one.On("gpu-1"), "a") + inQueue(with(one, func(w *Workload) { w.Name = "other" }).On("gpu-1"), "b")
	ofVolcano := Document(`{apiVersion: v1, kind: Pod, metadata: {name: train-0, namespace: default,
		ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: train, controller: true}]},
		spec: {nodeName: gpu-1, restartPolicy: Never, containers: [{name: a, resources: {limits: {nvidia.com/gpu: 8}}}]}}`)
	for name, s := range map[string]scenario{
		"not its successor's limits":     {cluster: Nodes(8) + Quota("limits.cpu: 10") + limited(2).On("gpu-1") + beside.On("gpu-1"), input: applying(t, limited(8))},
		"not in the queue that it joins": {cluster: Nodes(8, 8) + queues, input: applying(t, inQueue(one.String(), "b"))},
		"not a namesake's pods":          {cluster: Nodes(8) + ofVolcano, input: applying(t, trainer)},
	} {
		answer := ask(t, s.cluster, s.input)
		Equal(t, name+"\n"+answer.Text(), answer.StatusNow, fit.NoFit)
	}
}

func TestABusyFleetPassesWhatChangesNothing(t *testing.T) {
	workloads := server.On("gpu-1", "gpu-1", "") + trainer.On("gpu-2") + agent.On("gpu-1", "gpu-2") +
		with(server, func(w *Workload) { w.Kind, w.Name, w.Resources = "StatefulSet", "db", "cpu: 60" }).On("gpu-1", "gpu-2")
	cluster := Nodes(8, 8) + Quota("requests.nvidia.com/gpu: 4") + workloads
	service := Document(`{apiVersion: v1, kind: Service, metadata: {name: llm}}`)
	verify(t, map[string]scenario{
		"kubectl get all":   {cluster, applying(t, workloads, service), "fits", ""},
		"the same quota":    {cluster, applying(t, Quota("requests.nvidia.com/gpu: 4")), "fits", ""},
		"the same nodes":    {cluster, applying(t, Nodes(8, 8)), "fits", ""},
		"another namespace": {cluster, applying(t, Namespace("new")), "fits", ""},
	})
}

func TestEachDomainIsLostInTurn(t *testing.T) {
	var progress []int
	question := Question{Cluster: "lab", LoseEach: "kubernetes.io/hostname", Progress: func(done, _ int) { progress = append(progress, done) }}
	answer, err := Check(t.Context(), clientOf(t, Nodes(8, 4, 2)+server.On("gpu-1", "gpu-1")), question)
	Must(t, err)
	Equal(t, "domains", answer.Domains, map[string]fit.Status{"gpu-1": fit.NoFit, "gpu-2": fit.Fits, "gpu-3": fit.Fits})
	Equal(t, "the worst", outcome(answer), "no_fit; pending Deployment/llm")
	Equal(t, "progress", progress[:3], []int{1, 2, 3})
}
