package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const (
	card = `{spec: {containers: [{name: main, resources: {limits: {cpu: 4, nvidia.com/gpu: 1}}}]}}`
	cpu  = `{spec: {containers: [{name: main, resources: {requests: {cpu: 2}}}]}}`
)

// describe has each pod set as "name count cpu/cards", and then what was found of the objects.
func describe(text string) (string, error) {
	objects, err := Read("job.yaml", strings.NewReader(text))
	applied := &inventory.Inventory{}
	applied.StorageClasses.SetCoverage(inventory.Given)
	applied.Nodes.Items = []*inventory.Node{{}, {}}
	cluster := fit.NewCluster("c", fit.Snapshot{Nodes: []fit.Node{{Name: "a"}, {Name: "b"}}}, fit.Rules{})
	var lines []string
	for _, object := range objects {
		var jobs []*fit.Job
		if err == nil && object.MayMakePods() {
			jobs, err = object.Jobs(Setting{Namespace: "team", Objects: applied})
		} else if err == nil {
			var edits []inventory.Edit
			edits, err = object.Edits(applied, "team")
			applied, _ = applied.Apply(edits)
		}
		for pod := range cluster.Simulate(jobs).Pods() {
			line := fmt.Sprintf("%s %d %s/%d", pod.Set.Name, pod.Set.Count, wording.Exactly(spec.CPU, pod.Requests[spec.CPU]), pod.Cards())
			lines = append(lines, strings.TrimSpace(line+" "+pod.Set.Demand.KueueQueue+pod.Set.Demand.VolcanoQueue))
		}
		for _, job := range jobs {
			for _, limit := range job.Limits {
				job.CannotCheck(limit.Cause)
			}
			for _, unchecked := range job.Unchecked {
				lines = append(lines, unchecked.Words(reason.Voice{Origin: job.Origin}).String())
			}
			if job.Rollout != nil && job.Rollout.MaxUnavailable == 0 {
				lines = append(lines, "must surge")
			}
			if job.Phases != nil {
				lines = append(lines, fmt.Sprint("phases ", job.Phases))
			}
		}
	}
	return strings.Join(lines, "; "), err
}

func object(kind, spec string) string {
	known := kinds.Registry(nil).Named(kind)
	spec = strings.NewReplacer("CARD", card, "CPU", cpu).Replace(spec)
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: j}\nspec: {%s}\n", known.APIVersion, known.Name, spec)
}

const trainingRuntime = `apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: torch}
spec:
  mlPolicy: {numNodes: 1}
  template:
    spec:
      replicatedJobs:
      - name: node
        template:
          metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
          spec: {template: {spec: {containers: [{name: node, resources: {limits: {cpu: 3}}}]}}}
`

func TestThePodsOfEachKind(t *testing.T) {
	const ray = `headGroupSpec: {template: CPU}, workerGroupSpecs: [{groupName: g, replicas: 9, maxReplicas: 2, numOfHosts: 2, template: CARD}]`
	for _, row := range [][2]string{
		{object("deployment", "replicas: 3, template: CARD"), "main 3 4/1; must surge"},
		{object("deployment", "replicas: 4, template: CARD"), "main 4 4/1"},
		{object("daemonset", "template: CPU"), "main 2 2/0"},
		{object("job", "parallelism: 8, completions: 3, template: CARD"), "main 3 4/1"},
		{object("cronjob", "jobTemplate: {metadata: {labels: {kueue.x-k8s.io/queue-name: q}}, spec: {template: CARD}}"), "main 1 4/1 q"},
		{object("statefulset", "replicas: 3, template: CARD, volumeClaimTemplates: [{metadata: {name: data}}]"), "main 3 4/1"},
		{"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-j-1}}\n" +
			object("statefulset", "replicas: 3, template: CARD, volumeClaimTemplates: [{metadata: {name: data}}]"), "j-1 1 4/1; main 2 4/1"},
		{object("jobset", `replicatedJobs: [{name: a, template: {spec: {template: CPU}}},
			{name: b, replicas: 2, dependsOn: [{name: a, status: Complete}], template: {spec: {parallelism: 2, completions: 2, template: CARD}}}]`),
			"a 1 2/0; b 4 4/1; phases [[0] [1]]"},
		{object("lws", "replicas: 2, leaderWorkerTemplate: {size: 4, leaderTemplate: CPU, workerTemplate: CARD}"), "leader 2 2/0; worker 6 4/1"},
		{object("pytorchjob", "runPolicy: {schedulingPolicy: {queue: v}}, pytorchReplicaSpecs: {Master: {template: CPU}, Worker: {replicas: 3, template: CARD}}"),
			"master 1 2/0 v; worker 3 4/1 v"},
		{object("tfjob", "tfReplicaSpecs: {PS: {replicas: 2, template: CPU}, Worker: {template: CARD}}"), "ps 2 2/0; worker 1 4/1"},
		{object("mpijob", "mpiReplicaSpecs: {Launcher: {template: CPU}, Worker: {replicas: 2, template: CARD}}"), "launcher 1 2/0; worker 2 4/1"},
		{trainingRuntime + object("trainjob", "runtimeRef: {name: torch}, trainer: {numNodes: 4, resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}"), "node 4 3/8"},
		{trainingRuntime + object("trainjob", `runtimeRef: {name: torch}, runtimePatches: [{trainingRuntimeSpec: {template: {spec: {replicatedJobs:
			[{name: node, template: {spec: {template: {metadata: {labels: {kueue.x-k8s.io/queue-name: q}}, spec: {nodeSelector: {a: b}}}}}}]}}}}]`), "node 1 3/0 q"},
		{object("notebook", "template: CARD"), "main 1 4/1"},
		{object("raycluster", "enableInTreeAutoscaling: true, "+ray), "head 1 2.5/0; g 4 4/1"},
		{object("rayjob", "rayClusterSpec: {"+ray+"}"), "head 1 2/0; g 4 4/1; submitter 1 0.5/0"},
		{object("rayservice", "rayClusterConfig: {"+ray+"}"), "head 1 2/0; g 4 4/1; must surge"},
		{object("vcjob", "queue: v, tasks: [{name: a, replicas: 2, template: CARD}, {name: none, template: CPU}]"), "a 2 4/1 v"},
		{"{apiVersion: v1, kind: Service, metadata: {name: s}}", ""},
	} {
		got, err := describe(strings.ReplaceAll(row[0], "\t", " "))
		Must(t, err)
		Equal(t, row[0], got, row[1])
	}
}

const cleanJob = `apiVersion: batch/v1
kind: Job
metadata:
  name: j
spec:
  parallelism: 2
  template:
    spec:
      containers:
      - name: main
        resources:
          limits:
            cpu: "4"
            nvidia.com/gpu: "1"
`

func TestAFileAsPeopleSaveIt(t *testing.T) {
	asJSON := string(FromYAML[json.RawMessage](t, cleanJob))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanJob)
	Must(t, err)
	for name, text := range map[string]string{
		"CRLF and a BOM":  "\ufeff" + strings.ReplaceAll(cleanJob, "\n", "\r\n"),
		"UTF-16":          utf16,
		"bare numbers":    strings.ReplaceAll(cleanJob, `"`, ""),
		"Helm's comments": "---\n# Source: a.yaml\n---\n# Source: b.yaml\n" + cleanJob + "---\n",
		"anchors":         strings.Replace(cleanJob, "limits:", "limits: &size", 1) + "          requests: {<<: *size}\n",
		"YAML 1.1":        cleanJob + "      hostNetwork: no\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {80: x}}",
		"JSON":            asJSON,
		"a List":          `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
	} {
		got, err := describe(text)
		Must(t, err)
		Equal(t, name, got, "main 2 4/1")
	}
}

func TestNoPodIsLeftOutInSilence(t *testing.T) {
	const head = "headGroupSpec: {template: CPU}"
	custom := func(spec string) string {
		return "{apiVersion: example.com/v1, kind: Model, metadata: {name: m}, spec: {" + spec + "}}"
	}
	for text, want := range map[string]string{
		object("rayjob", "rayClusterSpec: {"+head+"}, workerGroupSpecs: [{replicas: 9, template: CARD}]"):   "spec.workerGroupSpecs, at line 5",
		object("lws", "size: 3, leaderWorkerTemplate: {workerTemplate: CARD}"):                              "spec.size, at line 5",
		object("jobset", "replicatedJobs: [{name: a, parallelism: 3, template: {spec: {template: CARD}}}]"): "replicatedJobs[0].parallelism",
		object("pytorchjob", "pytorchReplicaSpecs: {Master: {template: CPU}}, Worker: {template: CARD}"):    "spec.Worker",
		custom("predictor: {resources: {limits: {cpu: 4}}}"):                                                "does not know which pods",
		custom("executor: {gpu: {name: nvidia.com/gpu, quantity: 8}}"):                                      "does not know which pods",
	} {
		got, err := describe(text)
		Must(t, err)
		Contains(t, got, want)
	}
	got, err := describe("{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: m}}" + "\n" + object("raycluster", "headGroupSpec: {replicas: 1, resources: {GPU: '1'}, template: CPU}"))
	Must(t, err)
	Equal(t, "fields that make no pods", got, "head 1 2/0")
}

func TestWhatIsWrongIsNamed(t *testing.T) {
	const containers, required = "      containers:", "requiredDuringSchedulingIgnoredDuringExecution"
	for _, row := range [][3]string{
		{"parallelism: 2", `parallelism: "2"`, "job.yaml:6: spec.parallelism must be a whole number; take off its quotes"},
		{`cpu: "4"`, "cpu: four", "job.yaml:13: spec.template.spec.containers[0].resources.limits.cpu cannot be used"},
		{`cpu: "4"`, "cpu: [4", "not valid YAML"},
		{"name: j", "name: {{ .Release.Name }}", "helm template"},
		{"batch/v1", "v1", "job.yaml:2: there is no kind"},
		{"parallelism: 2", "parallelism: 2000000", "limit of 100000 pods"},
		{"parallelism", "paralellism", "spec.paralellism, at line 6, is not one that Kubernetes knows there, so it was left out. Did you mean parallelism?"},
		{"limits:", "limit:", "Did you mean limits?"},
		{"        resources:", "        nodeSelector: {a: b}\n        resources:", "containers[0].nodeSelector, at line 11"},
		{"limits:", "requests:", "requests nvidia.com/gpu with no equal limit"},
		{`gpu: "1"`, "gpu: 0.5", "must be a whole number"},
		{"batch/v1", "example.com/v1", "does not know which pods that kind makes"},
		{"parallelism", "replicas", "Did you mean parallelism?"},
		{"name: j", "name: j\n  labels: {aiinfra.internal/spec: small}", "Move it to the pod template's labels"},
		{containers, "      tolerations: [{key: a, effect: Noschedule}]\n" + containers, `tolerations[0].effect is "Noschedule"`},
		{containers, "      tolerations: [{key: a, operator: Exists, value: b}]\n" + containers, "both a value and the operator Exists"},
		{containers, "      topologySpreadConstraints: [{topologyKey: a}]\n" + containers, "maxSkew must be 1 or more"},
		{containers, "      affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: in}]}]}}}\n" + containers, `"in"`},
		{containers, "      affinity: {podAntiAffinity: {" + required + ": [{labelSelector: {}}]}}\n" + containers, "has no topologyKey"},
	} {
		got, err := describe(strings.Replace(cleanJob, row[0], row[1], 1))
		Contains(t, fmt.Sprint(got, err), row[2])
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(cleanJob)
	f.Add(trainingRuntime + object("trainjob", "runtimeRef: {name: torch}, trainer: {numNodes: 4}"))
	f.Add(object("lws", "replicas: 2, leaderWorkerTemplate: {size: 4, subGroupPolicy: {subGroupSize: 2}, workerTemplate: CARD}"))
	f.Add(object("jobset", "replicatedJobs: [{name: a, replicas: 2, dependsOn: [{name: a}], template: {spec: {template: CPU}}}]"))
	f.Add(`{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := describe(text); err != nil && !strings.HasPrefix(err.Error(), "job.yaml:") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
