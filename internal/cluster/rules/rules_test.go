package rules_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// row is one question about a dump, with its answer.
type row struct {
	// objects are in YAML. Unless bare is set, they come with the namespace "team", so the dump covers every kind.
	objects  []string
	bare     bool
	settings rules.Settings
	// offer is an association in YAML, over a spec of 1 CPU and 1 card.
	offer string
	// want is the status, both counts, the step, and the scaled count where it differs from the first.
	want             string
	mentions, avoids []string
}

func countOn(t *testing.T, r row) *fit.Result {
	if !r.bare {
		r.objects = append(r.objects, `{apiVersion: v1, kind: Namespace, metadata: {name: team}}`,
			anyClass)
	}
	objects, err := snapshot.Read(TempFile(t, "dump.yaml", "---\n"+strings.ReplaceAll(strings.Join(r.objects, "\n---\n"), "\t", " ")), nil)
	Must(t, err)
	offer := spec.Offer{MinInstances: 1, OnMismatch: spec.MismatchError, Accepted: spec.Spec{CPU: "1", PerCluster: spec.PerCluster{Accelerator: &spec.Metric{K8sKey: fit.NVIDIACard}}}}
	Must(t, json.Unmarshal(FromYAML[json.RawMessage](t, "{"+r.offer+"}"), &offer))
	Must(t, offer.Validate().Err())
	return rules.NewCluster("c", objects, r.settings).Check(offer.Demand(), offer.MinInstances)
}

func run(t *testing.T, rows map[string]row) {
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			result := countOn(t, r)
			got := fmt.Sprintf("%s %d %d %s", result.Status, result.MaxInstances, result.AvailableInstances, result.LimitedBy)
			if result.ScaledInstances == fit.Unbounded {
				got += " any"
			} else if result.ScaledInstances != result.MaxInstances {
				got += fmt.Sprint(" ", result.ScaledInstances)
			}
			reasons := advice.Summary(result, "s") + "\n" + strings.Join(advice.Reasons(result), "\n")
			Equal(t, reasons, got, r.want)
			Contains(t, reasons, r.mentions...)
			Lacks(t, reasons, r.avoids...)
			if size, ok := suggest.Largest(result); ok && !suggest.Resized(result, size).Status.Passes() {
				t.Errorf("the suggested size %v does not pass", size)
			}
		})
	}
}

func list(items ...string) []string { return items }

// node has 64 CPUs unless allocatable says otherwise. more holds further fields of its metadata.
func node(name, allocatable, more string) string {
	if !strings.Contains(allocatable, "cpu:") {
		allocatable += ", cpu: 64"
	}
	return fmt.Sprintf(`{kind: Node, metadata: {name: %s, %s}, status: {allocatable: {%s, memory: 512Gi, pods: 110}}}`, name, more, allocatable)
}

func tainted(node, taint string) string {
	return strings.Replace(node, "status:", "spec: {taints: [{"+taint+", effect: NoSchedule}]}, status:", 1)
}

func pod(name, requests, more string) string {
	return fmt.Sprintf(`{kind: Pod, metadata: {name: %s, namespace: team, %s}, spec: {nodeName: a, containers: [{name: c, resources: {requests: {%s}}}]}}`, name, more, requests)
}

func quota(hard, used, more string) string {
	return fmt.Sprintf(`{kind: ResourceQuota, metadata: {name: share, namespace: team}, spec: {hard: {%s}, %s}, status: {used: {%s}}}`, hard, more, used)
}

const (
	inTeam   = "namespaces: [team]"
	ofDaemon = "ownerReferences: [{kind: DaemonSet, name: agent}]"
)

var eightCards = node("a", "nvidia.com/gpu: 8", "")

func TestNamespaces(t *testing.T) {
	other := `{kind: Namespace, metadata: {name: other}}`
	run(t, map[string]row{
		"the tightest of two": {objects: list(eightCards, other, quota("requests.nvidia.com/gpu: 4", "requests.nvidia.com/gpu: 3", "")),
			offer: "namespaces: [other, team]", want: "fits 4 1 quota", avoids: list("strands")},
		"a tie goes to the nodes": {objects: list(eightCards, quota("requests.nvidia.com/gpu: 8", "", "")), offer: inTeam, want: "fits 8 8 nodes"},
		"each namespace that fails is named": {objects: list(eightCards, quota("pods: 0", "", "")), offer: "namespaces: [taem, team]",
			want: "no_fit 0 0 namespace", mentions: list("no namespace taem", "In the namespace team: The ResourceQuota team/share")},
		"a size within the quota and the nodes": {objects: list(eightCards, quota("limits.cpu: 21", "", "")), offer: inTeam + ", minInstances: 2, accepted: {cpu: 100}",
			want: "no_fit 0 0 nodes", mentions: list("cpu = 10 fits", `raise spec.hard["limits.cpu"] by 179`)},
		"a DaemonSet stays charged": {objects: list(eightCards, quota("cpu: 5", "cpu: 2", ""), pod("agent", "cpu: 2", ofDaemon)), offer: inTeam, want: "fits 3 3 quota"},
		"a nodes-only dump":         {objects: list(eightCards), bare: true, offer: inTeam, want: "unverified 8 8 nodes", mentions: list("kubectl aiinfra snapshot")},
		"a snapshot of 0.1.0": {objects: list(`{kind: List, aiinfra: {takenAt: "2026-01-01T00:00:00Z"}, items: [` + eightCards + `]}`), bare: true,
			offer: "accepted: {runtimeClass: kata}", want: "unverified 8 8 nodes", mentions: list("RuntimeClass kata was not checked")},
		"no permission": {objects: list(`{kind: List, aiinfra: {takenAt: "2026-01-01T00:00:00Z", denied: [priorityclasses]}, items: [` + eightCards + `]}`), bare: true,
			offer: "accepted: {priorityClass: batch}", want: "unverified 8 8 nodes", mentions: list("aiinfra-path-reader")},
		"a class that is not there": {objects: list(eightCards, `{kind: PriorityClass, metadata: {name: batch}}`), offer: "accepted: {priorityClass: bacth}",
			want: "no_fit 0 0 priority_class", mentions: list("The nearest are batch")},
		"a quota that does not parse": {objects: list(eightCards, quota("cpu: lots", "", "")), offer: inTeam, want: "unverified 8 8 nodes", mentions: list("team/share", "lots")},
		"a scope that is not known":   {objects: list(eightCards, quota("pods: 0", "", "scopes: [Future]")), offer: inTeam, want: "unverified 8 8 nodes", mentions: list("Future")},
		"no namespaces":               {objects: list(eightCards, quota("pods: 0", "", "")), want: "fits 8 8 nodes", mentions: list("quotas, which were not checked")},
		"a node selector says what it assumes": {objects: list(eightCards, `{kind: Namespace, metadata: {name: b, annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=b}}}`),
			offer: "namespaces: [b]", want: "no_fit 0 0 nodes", mentions: list("namespace b adds the node selector pool=b", "PodNodeSelector")},
		"a topology key that no node has": {objects: list(node("a", "nvidia.com/gpu: 8", "labels: {zone: a}")), offer: "topologyKey: zoen", want: "no_fit 0 0 topology", mentions: list("nearest is zone")},
	})
}

func clusterQueue(name, version, more string, cardsByFlavor ...string) string {
	var flavors []string
	for _, pair := range cardsByFlavor {
		flavor, cards, _ := strings.Cut(pair, "=")
		flavors = append(flavors, fmt.Sprintf("{name: %s, resources: [{name: cpu, nominalQuota: 99}, {name: nvidia.com/gpu, nominalQuota: %s}]}", flavor, cards))
	}
	return fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/%s, kind: ClusterQueue, metadata: {name: %s}, spec: {namespaceSelector: {},
	  resourceGroups: [{coveredResources: [cpu, nvidia.com/gpu], flavors: [%s]}], %s}}`, version, name, strings.Join(flavors, ", "), more)
}

func TestKueue(t *testing.T) {
	with := func(more ...string) []string {
		return append(list(node("a", "nvidia.com/gpu: 4", "labels: {pool: a, zone: z}"), node("b", "nvidia.com/gpu: 4", "labels: {pool: b, zone: z}"),
			`{kind: LocalQueue, metadata: {name: gpu, namespace: team}, spec: {clusterQueue: main}}`,
			`{kind: ResourceFlavor, metadata: {name: a}, spec: {nodeLabels: {pool: a}}}`, `{kind: ResourceFlavor, metadata: {name: b}, spec: {nodeLabels: {pool: b}}}`,
			`{kind: ResourceFlavor, metadata: {name: any}}`, `{kind: ResourceFlavor, metadata: {name: none}, spec: {nodeLabels: {pool: none}}}`,
			`{kind: ResourceFlavor, metadata: {name: racked}, spec: {topologyName: racks}}`), more...)
	}
	main := func(more string, flavors ...string) string { return clusterQueue("main", "v1beta2", more, flavors...) }
	cohort := func(name, parent string) string {
		return fmt.Sprintf(`{kind: Cohort, metadata: {name: %s}, spec: {parentName: %s}}`, name, parent)
	}
	const queued = inTeam + ", kueueQueue: gpu"
	run(t, map[string]row{
		"v1beta1 borrows":                              {objects: with(clusterQueue("main", "v1beta1", "cohort: c", "any=1"), clusterQueue("other", "v1beta1", "cohort: c", "any=2")), offer: queued, want: "fits 3 3 queue"},
		"a queue that is not there":                    {objects: with(main("", "any=1")), offer: inTeam + ", kueueQueue: gpus", want: "no_fit 0 0 queue", mentions: list("nearest is gpu")},
		"the default queue is taken":                   {objects: with(main("", "any=1"), `{kind: LocalQueue, metadata: {name: default, namespace: team}, spec: {clusterQueue: main}}`), offer: inTeam, want: "fits 1 1 queue"},
		"a held queue":                                 {objects: with(main("stopPolicy: HoldAndDrain", "any=4")), offer: queued, want: "degraded 0 0 queue", mentions: list("HoldAndDrain"), avoids: list("Repair")},
		"a first flavor with no nodes":                 {objects: with(main("", "none=2", "b=4")), offer: queued, want: "no_fit 4 4 nodes", mentions: list("flavor none", "stopped by its queue")},
		"only across flavors":                          {objects: with(main("", "a=3", "b=3")), offer: queued + ", minInstances: 5", want: "fits 6 6 queue", mentions: list("One job of 5 pods would not")},
		"one job takes one flavor":                     {objects: with(main("", "a=3", "b=3")), offer: queued + ", minInstances: 5, topologyKey: zone", want: "no_fit 3 3 queue"},
		"flavors that overlap count what always holds": {objects: with(main("", "any=6", "a=6")), offer: queued, want: "fits 6 6 queue", mentions: list("Up to 8 may run")},
		"and more than that is unverified":             {objects: with(main("", "any=6", "a=6")), offer: queued + ", minInstances: 7", want: "unverified 6 6 queue"},
		"an admission check":                           {objects: with(main("admissionChecksStrategy: {admissionChecks: [{name: provision}]}", "any=4")), offer: queued, want: "unverified 4 4 queue", mentions: list("provision")},
		"a flavor's topology":                          {objects: with(main("", "racked=4")), offer: queued, want: "unverified 4 4 queue", mentions: list("racks")},
		"a loop of cohorts":                            {objects: with(main("cohortName: x", "any=4"), cohort("x", "y"), cohort("y", "x")), offer: queued, want: "unverified 8 8 nodes", mentions: list("x and y are in a loop")},
		"a queue that does not parse":                  {objects: with(main("", "any=many")), offer: queued, want: "unverified 8 8 nodes", mentions: list("ClusterQueue main")},
	})
}

// Volcano was not run. These are worked out from its source, in pkg/scheduler/plugins/proportion.
func TestVolcano(t *testing.T) {
	queue := func(name, spec, status string) string {
		return fmt.Sprintf(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {%s}, status: {%s}}`, name, spec, cmp.Or(status, "state: Open"))
	}
	const queued = "volcanoQueue: q"
	guarantee := "guarantee: {resource: {nvidia.com/gpu: 6}}"
	run(t, map[string]row{
		"capability less what is allocated": {objects: list(eightCards, queue("q", "capability: {nvidia.com/gpu: 5}", "state: Open, allocated: {nvidia.com/gpu: 3}")), offer: queued, want: "fits 5 2 queue"},
		"a closed queue's guarantee counts": {objects: list(eightCards, queue("q", "", ""), queue("other", guarantee, "state: Closed")), offer: queued, want: "fits 2 2 queue"},
		"its own guarantee does not":        {objects: list(eightCards, queue("q", guarantee, "")), offer: queued, want: "fits 8 8 nodes"},
		"a tainted node is in the total":    {objects: list(eightCards, tainted(node("b", "nvidia.com/gpu: 4", ""), "key: x"), queue("q", "", ""), queue("other", guarantee, "")), offer: queued, want: "fits 6 6 queue"},
		"a pool adds only its own cards": {objects: list(eightCards, queue("q", "", ""), queue("other", guarantee, "")), offer: queued + ", minInstances: 7", want: "no_fit 2 2 queue 6",
			settings: rules.Settings{NodePools: []rules.NodePool{{Name: "p", MaxNodes: 1, Allocatable: spec.Amounts{spec.CPU: 9000, fit.NVIDIACard: 4}}}}},
		"0 CPU is no cap":                   {objects: list(eightCards, queue("q", "capability: {cpu: 0}, deserved: {cpu: 1}", "")), offer: queued, want: "fits 8 8 nodes"},
		"0 cards is one":                    {objects: list(eightCards, queue("q", "capability: {nvidia.com/gpu: 0}", "")), offer: queued, want: "no_fit 0 0 queue", mentions: list("proportion")},
		"closing":                           {objects: list(eightCards, queue("q", "", "state: Closing")), offer: queued, want: "degraded 0 0 queue"},
		"the scheduler alone takes default": {objects: list(eightCards, queue("default", "capability: {cpu: 2}", "")), offer: "accepted: {schedulerName: volcano}", want: "fits 2 2 queue"},
		"another group's Queue":             {objects: list(eightCards, `{apiVersion: example.com/v1, kind: Queue, metadata: {name: q}}`), offer: queued, want: "no_fit 0 0 queue"},
	})
}

func TestCards(t *testing.T) {
	hami := func(register string) string {
		return node("a", "nvidia.com/gpu: 20", "annotations: {hami.io/node-nvidia-register: '"+register+"'}")
	}
	twoCards := hami("c0,10,16000,100,T4,0,true:c1,10,16000,100,T4,0,true:")
	labelled := func(allocatable, labels string) []string { return list(node("a", allocatable, "labels: {"+labels+"}")) }
	const gpumem, two = "accepted: {extraResources: {nvidia.com/gpumem: 5000}}", "accepted: {acceleratorCount: 2}"
	class := `{kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: nvidia.com/gpu}}`
	slice := func(where string) string {
		return `{kind: ResourceSlice, metadata: {name: s}, spec: {driver: d.io, ` + where + `, pool: {name: p, resourceSliceCount: 1}, devices: [{name: x}, {name: y}, {name: z}]}}`
	}
	cpuOnly := node("a", "cpu: 64", "")
	run(t, map[string]row{
		"HAMi, empty and now":                  {objects: list(twoCards, pod("job", "nvidia.com/gpu: 1", "annotations: {hami.io/vgpu-devices-allocated: 'c0,NVIDIA,9000,0:;'}")), offer: gpumem, want: "fits 6 4 nodes"},
		"HAMi counts a key of unreported_keys": {objects: list(twoCards), settings: rules.Settings{UnreportedKeys: list("nvidia.com/gpumem")}, offer: gpumem, want: "fits 6 6 nodes"},
		"HAMi's memory with a unit":            {objects: list(twoCards), offer: "accepted: {extraResources: {nvidia.com/gpumem: 8Gi}}", want: "no_fit 0 0 nodes", mentions: list("write 8192")},
		"HAMi's own quota":                     {objects: list(twoCards, quota("limits.nvidia.com/gpumem: 11000", "", "")), offer: gpumem + ", " + inTeam, want: "fits 2 2 quota"},
		"HAMi's quota goes by the pods": {objects: list(twoCards, quota("limits.nvidia.com/gpumem: 11000", "", "scopes: [NotTerminating]"),
			pod("job", "nvidia.com/gpu: 1", "annotations: {hami.io/vgpu-devices-allocated: 'c0,NVIDIA,5000,0:;'}")), offer: gpumem + ", " + inTeam, want: "fits 2 1 quota"},
		"a quota on devices in one zone": {objects: list(node("a", "cpu: 64", "labels: {zone: a}"), node("b", "nvidia.com/gpu: 2", "labels: {zone: b}"), node("c", "nvidia.com/gpu: 2", "labels: {zone: c}"),
			class, slice("nodeName: a"), quota("gpu.deviceclass.resource.k8s.io/devices: 0", "", "")), offer: inTeam + ", topologyKey: zone, minInstances: 3", want: "no_fit 2 2 quota"},
		"a slice of v1beta1": {objects: list(cpuOnly, class, strings.Replace(slice("nodeName: a"), "{name: x}", "{name: x, basic: {taints: [{key: a, effect: NoSchedule}]}}", 1)), want: "fits 2 2 nodes"},
		"a flavor selects a TPU": {objects: append(labelled("nvidia.com/gpu: 0, google.com/tpu: 1", "cloud.google.com/gke-tpu-topology: 1x1"), `{kind: LocalQueue, metadata: {name: default, namespace: team}, spec: {clusterQueue: q}}`,
			`{kind: ResourceFlavor, metadata: {name: a}, spec: {nodeLabels: {cloud.google.com/gke-tpu-topology: 1x1}}}`, `{kind: ResourceFlavor, metadata: {name: b}, spec: {nodeLabels: {pool: b}}}`,
			strings.ReplaceAll(clusterQueue("q", "v1beta2", "", "a=1", "b=1"), fit.NVIDIACard, "google.com/tpu")), offer: inTeam + ", accepted: {accelerator: {k8sKey: google.com/tpu}}", want: "fits 1 1 nodes"},
		"an unhealthy card":                 {objects: list(hami("c0,10,16000,100,T4,0,false:")), want: "degraded 0 0 nodes", mentions: list("a has cards that are unhealthy")},
		"an annotation that does not parse": {objects: list(hami("[{"), node("b", "nvidia.com/gpu: 1", "")), want: "unverified 20 20 nodes", mentions: list("On a, its annotation hami.io/node-nvidia-register")},
		"a vGPU key with no annotation":     {objects: list(node("a", "volcano.sh/vgpu-number: 10", "")), offer: "accepted: {accelerator: {k8sKey: volcano.sh/vgpu-number}}", want: "unverified 10 10 nodes"},
		"time-slices":                       {objects: labelled("nvidia.com/gpu: 8", "nvidia.com/gpu.sharing-strategy: time-slicing, nvidia.com/gpu.replicas: '4'"), offer: two, want: "fits 4 4 nodes"},
		"GKE's time-sharing":                {objects: labelled("nvidia.com/gpu: 8", "cloud.google.com/gke-gpu-sharing-strategy: time-sharing"), offer: two, want: "no_fit 0 0 nodes", mentions: list("accelerator_count = 1 fits")},
		"GKE's MPS on one card":             {objects: labelled("nvidia.com/gpu: 8", "cloud.google.com/gke-gpu-sharing-strategy: mps, cloud.google.com/gke-max-shared-clients-per-gpu: '8'"), offer: two, want: "fits 4 4 nodes"},
		"an MPS node beside a whole one": {objects: append(labelled("nvidia.com/gpu: 8", "nvidia.com/gpu.sharing-strategy: mps"), node("b", "nvidia.com/gpu: 2", "")), offer: two,
			want: "unverified 1 1 nodes", mentions: list("a shares cards by mps", "node_selector")},
		"a TPU pod that selects no topology": {objects: labelled("google.com/tpu: 1", "cloud.google.com/gke-tpu-accelerator: v5, cloud.google.com/gke-tpu-topology: 1x1"),
			offer: "accepted: {accelerator: {k8sKey: google.com/tpu, selectorKey: cloud.google.com/gke-tpu-accelerator}}", want: "no_fit 0 0 nodes", mentions: list(`"cloud.google.com/gke-tpu-topology" = "1x1"`)},
		"Neuron's keys are the same chips": {objects: list(node("a", "aws.amazon.com/neuron: 4, aws.amazon.com/neuroncore: 8", ""), pod("job", "aws.amazon.com/neuroncore: 3", "")),
			offer: "accepted: {accelerator: {k8sKey: aws.amazon.com/neuron}}", want: "fits 4 2 nodes"},
		"a quota on a device class":    {objects: list(cpuOnly, node("b", "nvidia.com/gpu: 4", ""), class, slice("nodeName: a"), quota("gpu.deviceclass.resource.k8s.io/devices: 1", "", "")), offer: inTeam, want: "fits 5 5 quota"},
		"devices that two nodes reach": {objects: list(cpuOnly, node("b", "cpu: 64", ""), class, slice("allNodes: true")), want: "unverified 6 6 nodes", mentions: list("several nodes")},
		"a class whose selector fails": {objects: list(cpuOnly, strings.Replace(class, "spec: {", "spec: {selectors: [{cel: {expression: 'a +'}}], ", 1), slice("nodeName: a")), want: "unverified 64 64 nodes", mentions: list("selector fails")},
	})
}

func TestNodes(t *testing.T) {
	rows := map[string]row{
		"a Windows taint is not to be tolerated": {objects: list(tainted(node("a", "nvidia.com/gpu: 8", "labels: {kubernetes.io/os: windows}"), "key: os")), want: "no_fit 0 0 nodes", mentions: list("Windows"), avoids: list("tolerations")},
		"a pod that means to run on Windows":     {objects: list(node("a", "nvidia.com/gpu: 8", "labels: {kubernetes.io/os: windows}")), offer: "accepted: {nodeSelector: {kubernetes.io/os: windows}}", want: "fits 8 8 nodes"},
		"a DaemonSet in every slot":              {objects: list(strings.Replace(eightCards, "110", "1", 1), pod("agent", "cpu: 1", ofDaemon)), want: "no_fit 0 0 nodes", mentions: list("team/agent"), avoids: list("Ask for less")},
		"jobs in every slot":                     {objects: list(strings.Replace(eightCards, "110", "1", 1), pod("job", "cpu: 1", "")), want: "fits 1 0 nodes", mentions: list("room for pods: team/job")},
		"amounts that differ look different":     {objects: list(strings.Replace(eightCards, "512Gi", "118800Mi", 1)), offer: "accepted: {memory: 118810Mi}", want: "no_fit 0 0 nodes", mentions: list("118810Mi 118800Mi")},
		"a pod-level resize": {objects: list(eightCards, `{kind: Pod, metadata: {name: p}, spec: {nodeName: a, resources: {requests: {cpu: 2}}, containers: [{name: c}]},
		  status: {resources: {requests: {cpu: 60}}, allocatedResources: {cpu: 60}}}`), want: "fits 8 4 nodes"},
		"a nominated pod": {objects: list(eightCards, `{kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 5}}}]}, status: {nominatedNodeName: a}}`), want: "fits 8 3 nodes"},
	}
	for _, key := range list("a.io/agent-not-ready", "readiness.k8s.io/network", "karpenter.sh/unregistered", "cloud.google.com/impending-node-termination", "example.com/starting") {
		rows["the taint "+key] = row{want: "degraded 0 0 nodes", avoids: list("tolerations"), objects: list(tainted(node("a", "nvidia.com/gpu: 8", "labels: {karpenter.sh/nodepool: p}"), "key: "+key),
			`{kind: NodePool, metadata: {name: p}, spec: {replicas: 1, template: {spec: {startupTaints: [{key: example.com/starting, effect: NoSchedule}]}}}}`)}
	}
	run(t, rows)
}

func TestPools(t *testing.T) {
	pool := func(name, label string, maxNodes int64) rules.NodePool {
		return rules.NodePool{Name: name, Labels: map[string]string{label: "p"}, MaxNodes: maxNodes, Allocatable: spec.Amounts{spec.CPU: 15_000, spec.Memory: spec.Gi, fit.NVIDIACard: 4, "rdma/hca": 9}}
	}
	pools := func(pools ...rules.NodePool) rules.Settings { return rules.Settings{NodePools: pools} }
	karpenter := pool("k", inventory.NodePoolLabel, fit.Unbounded)
	system := node("system", "cpu: 2", "")
	nodePool := func(spec string) string { return `{kind: NodePool, metadata: {name: p}, spec: {` + spec + `}}` }
	with := func(label, value string) rules.NodePool {
		labelled := pool(value, inventory.NodePoolLabel, fit.Unbounded)
		labelled.Labels[label] = value
		return labelled
	}
	const oneSharedCard = "annotations: {hami.io/node-nvidia-register: 'c0,4,16000,100,T4,0,true:'}"
	daemonSet := func(more string) string {
		return `{kind: DaemonSet, metadata: {name: d}, spec: {template: {spec: {containers: [{name: c, resources: {requests: {cpu: 13}}}], ` + more + `}}}}`
	}
	run(t, map[string]row{
		"max_nodes counts those that exist":         {objects: list(node("a", "nvidia.com/gpu: 4", "labels: {pool: p}")), settings: pools(pool("x", "pool", 3)), offer: "minInstances: 12", want: "declared 4 4 nodes 12", mentions: list("node_pool x can add 2 nodes")},
		"past the maximum":                          {objects: list(system), settings: pools(pool("x", "pool", 2)), offer: "minInstances: 9", want: "no_fit 0 0 nodes 8", mentions: list("max_nodes is 2", "min_instances = 8 fits")},
		"no maximum":                                {objects: list(system), settings: pools(pool("x", "pool", fit.Unbounded)), want: "declared 0 0 nodes any"},
		"a quota still holds":                       {objects: list(system, quota("pods: 2", "", "")), settings: pools(pool("x", "pool", 9)), offer: inTeam + ", minInstances: 3", want: "no_fit 0 0 nodes 2", mentions: list("team/share")},
		"a DaemonSet for Linux":                     {objects: list(system, daemonSet("nodeSelector: {kubernetes.io/os: linux}")), settings: pools(pool("x", "pool", 1)), want: "declared 0 0 nodes 2"},
		"a DaemonSet for other nodes":               {objects: list(system, daemonSet("nodeSelector: {pool: q}")), settings: pools(pool("x", "pool", 1)), want: "declared 0 0 nodes 4"},
		"a limit is charged a live node's capacity": {objects: list(node("a", "cpu: 16", "labels: {karpenter.sh/nodepool: p}"), nodePool("limits: {cpu: 63}")), settings: pools(karpenter), want: "declared 0 0 nodes 8"},
		"two pools share a limit":                   {objects: list(system, nodePool("limits: {nodes: 3}")), settings: pools(karpenter, pool("l", inventory.NodePoolLabel, 2)), want: "declared 0 0 nodes 12"},
		"a small live node does not lower the charge": {objects: list(node("a", "nvidia.com/gpu: 1", "labels: {karpenter.sh/nodepool: p}"), nodePool("limits: {nvidia.com/gpu: 4}")), settings: pools(karpenter),
			offer: "accepted: {acceleratorCount: 2}", want: "no_fit 0 0 nodes"},
		"each zone may have the limit": {objects: list(node("a", "nvidia.com/gpu: 4", "labels: {zone: b}"), nodePool("limits: {nodes: 1}")), settings: pools(with("zone", "a"), with("zone", "b")),
			offer: "topologyKey: zone, minInstances: 8", want: "declared 4 4 nodes 8"},
		"a requirement with a bound":                  {objects: list(system, nodePool("template: {spec: {requirements: [{key: cards, operator: Lt, values: ['2']}]}}")), settings: pools(with("cards", "4")), want: "no_fit 0 0 nodes", mentions: list("cards=4")},
		"a label that the NodePool contradicts":       {objects: list(system, nodePool("template: {metadata: {labels: {zone: b}}}")), settings: pools(with("zone", "a")), want: "no_fit 0 0 nodes", mentions: list("zone=b")},
		"a lasting taint with a start-up taint's key": {objects: list(system, nodePool("template: {spec: {taints: [{key: gpu, effect: NoSchedule}], startupTaints: [{key: gpu, effect: NoExecute}]}}")), settings: pools(karpenter), want: "no_fit 0 0 nodes"},
		"new nodes share as live ones do":             {objects: list(node("a", "nvidia.com/gpu: 4", "labels: {pool: p}, "+oneSharedCard)), settings: pools(pool("x", "pool", 3)), want: "fits 1 1 nodes 3"},
		"Karpenter does not model HAMi's keys": {objects: list(node("a", "nvidia.com/gpu: 4", "labels: {karpenter.sh/nodepool: p}, "+oneSharedCard), nodePool("")), settings: pools(karpenter),
			offer: "minInstances: 3, accepted: {extraResources: {nvidia.com/gpumem: 8000}}", want: "unverified 2 2 nodes any", mentions: list("gpumem")},
		"a fixed NodePool":                    {objects: list(system, nodePool("replicas: 0")), settings: pools(karpenter), want: "no_fit 0 0 nodes", mentions: list("replicas")},
		"a key that Karpenter does not model": {objects: list(system, nodePool("")), settings: pools(karpenter), offer: "accepted: {extraResources: {rdma/hca: 1}}", want: "unverified 0 0 nodes any", mentions: list("rdma/hca")},
		"NodePools that were not read":        {objects: list(system), bare: true, settings: pools(karpenter), want: "unverified 0 0 nodes any", mentions: list("nodepools")},
	})
}

func TestDerivedSpecsOfEachKindOfCard(t *testing.T) {
	var lines strings.Builder
	for _, objects := range [][]string{
		{node("a", "tencent.com/vcuda-core: 200", "")},
		{node("a", "nvidia.com/mig-1g.5gb: 4, nvidia.com/mig-3g.20gb: 1, cpu: 70", "")},
		{node("a", "nvidia.com/gpu.shared: 128", "")},
		{node("a", "nvidia.com/gpu: 20", "annotations: {hami.io/node-nvidia-register: 'c0,10,16000,100,T4,0,true:c1,10,16000,100,T4,0,true:'}")},
		{node("a", "volcano.sh/vgpu-number: 10, volcano.sh/vgpu-memory: 9000, volcano.sh/vgpu-cores: 100", "annotations: {volcano.sh/node-vgpu-register: 'c0,10,9000,T4,true,hami-core:'}"),
			`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, status: {state: Open}}`},
		{node("a", "google.com/tpu: 2", "labels: {cloud.google.com/gke-tpu-accelerator: v5, cloud.google.com/gke-tpu-topology: 2x1}")},
		{node("a", "cpu: 64", ""), `{kind: DeviceClass, metadata: {name: gpu.example.com}}`,
			`{kind: ResourceSlice, metadata: {name: s}, spec: {driver: d.io, nodeName: a, pool: {name: p, resourceSliceCount: 1}, devices: [{name: x}, {name: y}]}}`},
	} {
		cluster := countOn(t, row{objects: objects}).Cluster
		for _, s := range suggest.Derive(cluster, []int64{1, 2}).Specs {
			result := cluster.Check(s.Demand(), 1)
			fmt.Fprintln(&lines, s.Name, s.AcceleratorCount, s.CPU, s.Memory, result.Status, result.MaxInstances, "physical:", cluster.CardsOn(0)[0].Physical)
		}
	}
	Golden(t, "testdata/derived.txt", lines.String())
}

// anyClass marks a dump as that of a whole cluster.
const anyClass = `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: system-node-critical}, value: 2000001000}`
