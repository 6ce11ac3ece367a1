package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// jobRow is some objects of a cluster and a manifest, both in YAML.
type jobRow struct {
	objects  []string
	manifest string
	// want is the status with no jobs running, and that beside them.
	want     string
	mentions []string
}

func runJobs(t *testing.T, rows map[string]jobRow) {
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			yaml := func(text string) string { return "---\n" + strings.ReplaceAll(text, "\t", " ") }
			saved := TempFile(t, "dump.yaml", yaml(strings.Join(append(r.objects, `{apiVersion: v1, kind: Namespace, metadata: {name: team}}`, anyClass), "\n---\n")))
			objects, err := manifest.Read("job.yaml", strings.NewReader(yaml(r.manifest)))
			Must(t, err)
			applied := change.Change{Workloads: []change.Workload{{Name: "w", Count: 1, Namespace: "team", Objects: objects}}}
			answer, err := check.Check(t.Context(), session.New(session.Config{Clusters: []session.ClusterConfig{{Name: "c", Snapshot: saved}}}),
				check.Question{Cluster: "c", Inputs: []change.Input{applied.AsInput()}})
			Must(t, err)
			reasons := strings.Join(answer.Reasons, "\n")
			Equal(t, reasons, fmt.Sprint(answer.Status, " ", answer.StatusNow), r.want)
			Contains(t, reasons, r.mentions...)
		})
	}
}

// job takes further fields of its own metadata, its template's, and its pod's spec.
func job(name string, pods int, limits string, more ...string) string {
	more = append(more, "", "", "")
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, %s}, spec: {parallelism: %d,
		template: {metadata: {%s}, spec: {containers: [{name: main, resources: {limits: {%s}}}], %s}}}}`+"\n---\n", name, more[0], pods, more[1], limits, more[2])
}

func TestClaimsOfJobs(t *testing.T) {
	const mounts = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
	claim := func(mode string) string {
		return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: disk, accessModes: [` + mode + `]}}` + "\n---\n"
	}
	class := `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: p, volumeBindingMode: WaitForFirstConsumer,
		allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]}`
	zones := list(node("a", "nvidia.com/gpu: 2", "labels: {zone: a}"), node("b", "nvidia.com/gpu: 2", "labels: {zone: a}"), node("c", "nvidia.com/gpu: 8", ""), class)
	devices := list(node("a", "cpu: 64", ""), `{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}}`,
		`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: d.io, nodeName: a, pool: {name: a, resourceSliceCount: 1},
			devices: [{name: p, attributes: {big: {bool: true}}}, {name: q, attributes: {big: {bool: false}}}]}}`)
	template := func(name, selectors string) string {
		return `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: ` + name + `},
			spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, selectors: [` + selectors + `]}}]}}}}` + "\n---\n"
	}
	claiming := func(name string, pods int) string {
		return job(name, pods, "cpu: 1", "", "", "resourceClaims: [{name: c, resourceClaimTemplateName: "+name+"}]")
	}
	big := template("big", `{cel: {expression: 'device.attributes["d.io"].big'}}`)
	runJobs(t, map[string]jobRow{
		"a dump with no claims":         {zones, job("j", 1, "cpu: 1", "", "", mounts), "unverified unverified", list("persistentvolumeclaims", "snapshot")},
		"a class's topologies":          {zones, claim("ReadWriteMany") + job("j", 1, "nvidia.com/gpu: 4", "", "", mounts), "no_fit no_fit", list("StorageClass disk")},
		"a run may part its pods":       {zones, claim("ReadWriteOnce") + job("j", 2, "nvidia.com/gpu: 1", "", "", mounts), "order_dependent order_dependent", list("ReadWriteOnce")},
		"a claim for one pod":           {zones, claim("ReadWriteOncePod") + job("j", 2, "cpu: 1", "", "", mounts), "no_fit no_fit", list("ReadWriteOncePod")},
		"devices by template":           {devices, template("any", "") + claiming("any", 2), "fits fits", nil},
		"a claim's selector":            {devices, big + claiming("big", 2), "no_fit no_fit", list("hold 1 pod")},
		"any device may be the big one": {devices, big + template("any", "") + claiming("big", 1) + claiming("any", 1), "order_dependent order_dependent", nil},
	})
}

func TestMistakesInAJobAreNamed(t *testing.T) {
	const card = "nvidia.com/gpu: 1"
	with := func(field string) string { return job("j", 1, card, "", "labels: {a: b}", field) }
	plain := list(eightCards)
	tainted := list(`{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {taints: [{key: sku, value: gpu, effect: NoSchedule}, {key: team, effect: NoSchedule}]},
		status: {allocatable: {pods: 9, nvidia.com/gpu: 8}}}`)
	runJobs(t, map[string]jobRow{
		"a scheduler that is not installed": {plain, with("schedulerName: volcano"), "unverified unverified", list("no Volcano queue was seen")},
		"one that is misspelt":              {plain, with("schedulerName: default-schedular"), "unverified unverified", list("Did you mean default-scheduler?")},
		"a gate":                            {plain, with("schedulingGates: [{name: example.com/wait}]"), "unverified unverified", list("example.com/wait")},
		"too many pods":                     {plain, job("j", 9, card), "no_fit no_fit", list("parallelism: 8 fits")},
		"a spread over no label": {plain, with("topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]"),
			"no_fit no_fit", list("has no label zone")},
		"an anti-affinity over no label": {plain,
			with("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {a: b}}}]}}"),
			"fits fits", list("No node has the label host")},
		"a class that does not exist": {list(eightCards, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: gp3}, provisioner: p}`),
			with("volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: gp4}}}}]"), "unverified unverified", list("gp4", "The nearest is gp3")},
		"one toleration of two": {tainted, with("tolerations: [{key: sku, value: gpu}]"),
			"no_fit no_fit", list("tolerations: [..., {key: team, operator: Exists, effect: NoSchedule}]")},
	})
}

func TestAJobThatRunsIsReplaced(t *testing.T) {
	objects := list(eightCards, pod("train-x", "nvidia.com/gpu: 8", "ownerReferences: [{kind: Job, name: train}]"), quota("requests.nvidia.com/gpu: 8", "requests.nvidia.com/gpu: 8", ""))
	runJobs(t, map[string]jobRow{
		"under its name": {objects, job("train", 1, "nvidia.com/gpu: 8"), "fits fits", nil},
		"under another":  {objects, job("other", 1, "nvidia.com/gpu: 8"), "fits no_fit", list("Beside the jobs that run now")},
	})
}

func TestZonesAndSharesOfSeveralSizes(t *testing.T) {
	zones := func(name, policy string) string {
		zone := "type: Node, resources: [{name: nvidia.com/gpu, capacity: 4, allocatable: 4, available: 4}, {name: cpu, capacity: 32, allocatable: 32, available: 32}]"
		return fmt.Sprintf(`{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, metadata: {name: %s},
			attributes: [{name: topologyManagerPolicy, value: %s}], zones: [{%s}, {%[3]s}]}`, name, policy, zone)
	}
	strict := list(eightCards, zones("a", "single-numa-node"))
	restricted := list(eightCards, zones("a", "restricted"))
	hami := list(node("a", "nvidia.com/gpu: 20", "annotations: {hami.io/node-nvidia-register: 'c0,10,16000,100,T4,0,true:c1,10,16000,100,A10,0,true:'}"))
	share := func(name string, pods, memory int, more ...string) string {
		return job(name, pods, fmt.Sprint("nvidia.com/gpu: 1, nvidia.com/gpumem: ", memory), more...)
	}
	runJobs(t, map[string]jobRow{
		"wider than a zone": {strict, job("j", 1, "nvidia.com/gpu: 6"), "no_fit no_fit", list("TopologyAffinityError", "{nvidia.com/gpu: 4} fits")},
		"the scheduler does not see zones": {append(strict, node("b", "nvidia.com/gpu: 8", ""), zones("b", "single-numa-node")),
			job("j", 4, "cpu: 20, memory: 1Gi, nvidia.com/gpu: 1"), "order_dependent order_dependent", nil},
		"widths that differ":     {restricted, job("j", 1, "cpu: 8, memory: 1Gi, nvidia.com/gpu: 8"), "no_fit no_fit", list("restricted")},
		"widths that agree":      {restricted, job("j", 1, "cpu: 40, memory: 1Gi, nvidia.com/gpu: 8"), "fits fits", nil},
		"shares card by card":    {hami, share("a", 2, 10000) + share("b", 1, 8000), "no_fit no_fit", nil},
		"a type of card":         {hami, share("a", 2, 10000, "", "annotations: {nvidia.com/use-gputype: a10}"), "no_fit no_fit", nil},
		"JupyterHub's scheduler": {hami, share("a", 1, 1000, "", "", "schedulerName: user-scheduler"), "no_fit no_fit", list("Only HAMi", "user-scheduler")},
	})
}

func TestRacksOfSeveralJobs(t *testing.T) {
	const kueue = "apiVersion: kueue.x-k8s.io/v1beta2"
	objects := list(
		`{`+kueue+`, kind: Topology, metadata: {name: t}, spec: {levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}}`,
		`{`+kueue+`, kind: ResourceFlavor, metadata: {name: f}, spec: {topologyName: t}}`,
		`{`+kueue+`, kind: LocalQueue, metadata: {name: q, namespace: team}, spec: {clusterQueue: q}}`,
		`{`+kueue+`, kind: ClusterQueue, metadata: {name: q}, spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [nvidia.com/gpu],
			flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 99}]}]}]}}`)
	for i, rack := range "aaaabbb" {
		objects = append(objects, node(fmt.Sprint("n", i), "nvidia.com/gpu: 1", fmt.Sprintf("labels: {rack: %c, kubernetes.io/hostname: n%d}", rack, i)))
	}
	inRack := func(name string, pods int) string {
		return job(name, pods, "nvidia.com/gpu: 1", "labels: {kueue.x-k8s.io/queue-name: q}", "annotations: {kueue.x-k8s.io/podset-required-topology: rack}")
	}
	runJobs(t, map[string]jobRow{
		"the best fit leaves the larger rack": {objects, inRack("a", 3) + inRack("b", 4), "fits fits", nil},
		"the first job decides":               {objects, inRack("a", 2) + inRack("b", 2) + inRack("c", 3), "order_dependent order_dependent", list("order in which their queue admits")},
		"pods beside the queue":               {objects, inRack("a", 3) + job("b", 2, "nvidia.com/gpu: 1"), "unverified unverified", list("Send both through the queue")},
	})
}

func TestPartsOfCardsAndMachines(t *testing.T) {
	h100 := rules.Settings{NodePools: []rules.NodePool{{
		Name: "h100", Platform: "eks", MaxNodes: 2, Capacity: spec.Amounts{spec.CPU: 192_000, spec.Memory: 2048 * spec.Gi, fit.NVIDIACard: 8},
	}}}
	whole := func(memory string) string { return "accepted: {acceleratorCount: 8, memory: " + memory + "}" }
	system := list(node("a", "cpu: 4", ""))
	shares := "labels: {runai-gpu-group: g}"
	run(t, map[string]row{
		"thousandths of a card": {objects: list(node("a", "alibabacloud.com/gpu-milli: 8000", "")),
			offer: "accepted: {accelerator: {k8sKey: alibabacloud.com/gpu-milli}, acceleratorCount: 810}", want: "unverified 9 9 nodes", mentions: list("parts of cards")},
		"a card that KAI shares out": {objects: list(eightCards, pod("p", "cpu: 1", shares), pod("q", "cpu: 1", shares)), want: "fits 8 7 nodes"},
		"within the safe rule":       {objects: system, settings: h100, offer: whole("1800Gi"), want: "declared 0 0 nodes 2", mentions: list("taken off for EKS")},
		"what a real node may hold":  {objects: system, settings: h100, offer: whole("2000Gi"), want: "unverified 0 0 nodes 2", mentions: list("taken off for EKS")},
		"as advertised":              {objects: system, settings: h100, offer: whole("2048Gi"), want: "no_fit 0 0 nodes"},
		"a CPU-only spec beside cards": {objects: list(eightCards, node("b", "cpu: 64", "labels: {pool: cpu}")), offer: "accepted: {accelerator: null, cpu: 16}",
			want: "fits 8 8 nodes", mentions: list("can leave cards idle", `node_selector["pool"] = "cpu" keeps it off them`)},
	})
}
