package specpolicy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const stampAnnotation = "aiinfra.internal/settings"

func TestPolicies(t *testing.T) {
	s := startServer(t)
	t.Run("an upgrade from 0.1.0", s.testUpgrade)
	Must(t, Install(t.Context(), s.client, Settings{}, nil, func() {}))
	_, intact, err := Read(t.Context(), s.client)
	Must(t, err)
	Equal(t, "intact", intact, true)
	s.defineOperators(t)
	t.Run("each part", s.testEachPart)
	t.Run("owners", s.testOwners)
	t.Run("a bare pod", s.testBarePod)
	t.Run("queues", s.testQueues)
	t.Run("the queue of a gang", s.testGangQueues)
	t.Run("a running workload", s.testRunningWorkload)
	t.Run("many templates", s.testManyTemplates)
	t.Run("odd objects with no label", s.testOddObjects)
	t.Run("generated objects", s.testGeneratedObjects)
	t.Run("a broken policy", s.testBrokenPolicy)
}

// Each part gives its setting beside the pod's own, takes it back with the label, and misses it where it was removed.
func (s *server) testEachPart(t *testing.T) {
	for part, test := range map[string]struct {
		own    string
		remove func(*corev1.PodTemplateSpec)
	}{
		"stamp": {`containers: [{name: main, image: none}, {name: b, image: none}]`, func(p *corev1.PodTemplateSpec) {
			p.Spec.Containers[0].Name = "renamed"
		}},
		"resources": {`containers: [{name: main, image: none, resources: {requests: {ephemeral-storage: 1Gi}}}]`,
			func(p *corev1.PodTemplateSpec) { p.Spec.Containers[0].Resources = corev1.ResourceRequirements{} }},
		"node_selector": {bare + `, nodeSelector: {disk: ssd}`, func(p *corev1.PodTemplateSpec) {
			delete(p.Spec.NodeSelector, "zone")
		}},
		"affinity": {bare + ", " + ownTerms, func(p *corev1.PodTemplateSpec) { p.Spec.Affinity = nil }},
		"tolerations": {bare + `, tolerations: [{key: own, operator: Exists}]`, func(p *corev1.PodTemplateSpec) {
			p.Spec.Tolerations = p.Spec.Tolerations[:2]
		}},
		"shared_memory": {`containers: [{name: main, image: none, volumeMounts: [{name: own, mountPath: /data}]}], volumes: [{name: own, emptyDir: {}}]`,
			func(p *corev1.PodTemplateSpec) { p.Spec.Containers[0].VolumeMounts = nil }},
		"classes": {bare, func(p *corev1.PodTemplateSpec) { p.Spec.PriorityClassName = "" }},
	} {
		t.Run(part, func(t *testing.T) {
			own := podTemplate(t, "full", test.own)
			stored, err := s.put(newWorkload(t, kindNamed("Deployment"), own))
			Must(t, err)
			filled := stored.templates()[0]
			sameSettings(t, "given", filled.Spec, merged(own.Spec, "full", 0))

			unstructured.RemoveNestedField(stored.Object, "spec", "template", "metadata", "labels", spec.NameLabel)
			released, err := s.put(stored)
			Must(t, err)
			sameSettings(t, "taken back", released.templates()[0].Spec, own.Spec)
			Equal(t, "annotations and labels", len(released.templates()[0].Annotations)+len(released.GetLabels()), 0)

			// The spec is gone, so only what the pod inherits can admit it.
			filled.Labels[spec.NameLabel] = "gone"
			filled.Annotations[stampAnnotation] = strings.Replace(filled.Annotations[stampAnnotation], "spec:full", "spec:gone", 1)
			_, err = s.dryRun(newWorkload(t, podKind, filled).ownedBy("apps/ReplicaSet"))
			Must(t, err)
			test.remove(&filled)
			_, err = s.dryRun(newWorkload(t, podKind, filled).ownedBy("apps/ReplicaSet"))
			ErrorContains(t, err, `the spec "gone"`)
		})
	}
}

const ownTerms = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
  {matchExpressions: [{key: rack, operator: In, values: [r1]}]}, {matchFields: [{key: metadata.name, operator: In, values: [gpu-1]}]}]}}}`

func (s *server) testOwners(t *testing.T) {
	for _, test := range []struct {
		kind, owner    string
		predatesPolicy bool
	}{
		{"Pod", "batch.volcano.sh/Job", false}, {"Pod", "apps.kruise.io/StatefulSet", false}, {"ReplicaSet", "argoproj.io/Rollout", false},
		{"Pod", "batch/Job", true}, {"Pod", "kubeflow.org/PyTorchJob", true}, {"ReplicaSet", "apps/Deployment", true},
	} {
		own := podTemplate(t, "full", bare)
		admitted, err := s.dryRun(newWorkload(t, kindNamed(test.kind), own).ownedBy(test.owner))
		Must(t, err)
		_, err = s.dryRun(newWorkload(t, kindNamed(test.kind), podTemplate(t, "unknown", bare)).ownedBy(test.owner))
		if test.predatesPolicy {
			Must(t, err)
			sameSettings(t, test.owner, admitted.templates()[0].Spec, own.Spec)
		} else {
			ErrorContains(t, err, `the spec "unknown" is not offered`)
			sameSettings(t, test.owner, admitted.templates()[0].Spec, merged(own.Spec, "full", 0))
		}
	}
}

func (s *server) testBarePod(t *testing.T) {
	s.Apply(t, `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: own}, handler: x, overhead: {podFixed: {memory: 1Gi}}}`)
	s.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: limited}}`)
	s.Apply(t, `{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: limited}, spec: {limits: [{type: Container, max: {cpu: 32}}]}}`)
	for _, own := range []string{bare, bare + ", runtimeClassName: own, priorityClassName: system-node-critical"} {
		admitted, err := s.dryRun(newWorkload(t, podKind, podTemplate(t, "full", own)))
		Must(t, err)
		pod := admitted.templates()[0].Spec
		Equal(t, "what the classes give", fmt.Sprint(*pod.Priority, *pod.PreemptionPolicy, spec.AmountsOf(pod.Overhead)), "70Nevermap[cpu:250]")
	}
	pod := newWorkload(t, podKind, podTemplate(t, "unlimited", bare))
	pod.SetNamespace("limited")
	admitted, err := s.dryRun(pod)
	Must(t, err)
	Equal(t, "the namespace's default limit", admitted.templates()[0].Spec.Containers[0].Resources.Limits.Cpu().String(), "32")
}

func (s *server) testQueues(t *testing.T) {
	for _, test := range []struct{ kind, specName, own, want string }{
		{"Job", "full", "", "metadata.labels"}, {"Pod", "full", "", "metadata.labels"}, {"RayJob", "full", "metadata.labels", "metadata.labels"},
		{"CronJob", "full", "", "spec.jobTemplate.metadata.labels"},
		{"Job", "unlimited", "", "spec.template.metadata.annotations"}, {"Pod", "unlimited", "metadata.annotations", "metadata.annotations"},
		{"batch.volcano.sh/Job", "unlimited", "", "spec"}, {"batch.volcano.sh/Job", "unlimited", "spec", "spec"},
	} {
		fields := strings.Split(test.want, ".")
		fields = append(fields, map[string]string{"spec": "queue", "labels": spec.KueueQueueLabel, "annotations": spec.VolcanoQueueAnnotation}[fields[len(fields)-1]])
		queue := offers[test.specName].KueueQueue + offers[test.specName].VolcanoQueue
		w := newWorkload(t, kindNamed(test.kind), podTemplate(t, test.specName, bare))
		if test.own != "" {
			queue = "own"
			Must(t, unstructured.SetNestedField(w.Object, queue, fields...))
		}
		admitted, err := s.dryRun(w)
		Must(t, err)
		got, _, _ := unstructured.NestedString(admitted.Object, fields...)
		Equal(t, fmt.Sprint(test), got, queue)
	}
}

// An operator that makes the gang itself takes the queue from a field of its own.
func (s *server) testGangQueues(t *testing.T) {
	for _, test := range []struct{ kind, specName, path, queue string }{
		{"RayCluster", "unlimited", "metadata labels volcano.sh/queue-name", "train"},
		{"RayJob", "unlimited", "metadata labels volcano.sh/queue-name", "train"},
		{"PyTorchJob", "unlimited", "spec runPolicy schedulingPolicy queue", "train"},
		{"MPIJob", "unlimited", "spec runPolicy schedulingPolicy queue", "train"},
		{"LeaderWorkerSet", "unlimited", "metadata annotations scheduling.volcano.sh/queue-name", "train"},
		{"Job", "kai", "spec template metadata labels kai.scheduler/queue", "research"},
	} {
		template := podTemplate(t, test.specName, bare)
		fields := strings.Fields(test.path)
		for _, want := range []string{test.queue, "own"} {
			w := newWorkload(t, kindNamed(test.kind), template, template)
			if want == "own" {
				Must(t, unstructured.SetNestedField(w.Object, want, fields...))
			}
			admitted, err := s.dryRun(w)
			Must(t, err)
			got, _, _ := unstructured.NestedString(admitted.Object, fields...)
			Equal(t, fmt.Sprint(test), got, want)
		}
	}
}

func (s *server) testRunningWorkload(t *testing.T) {
	s.offer(t, "resized", offers["plain"])
	own := podTemplate(t, "resized", bare)
	other := podTemplate(t, "full", bare)
	w := newWorkload(t, kindNamed("JobSet"), own, other)
	_, err := s.put(w)
	Must(t, err)
	s.offer(t, "resized", offers["unlimited"])
	Eventually(t, "the new size", func() bool {
		pod, err := s.dryRun(newWorkload(t, podKind, own))
		return err == nil && pod.templates()[0].Spec.SchedulerName == "volcano"
	})
	jobs, _, _ := unstructured.NestedSlice(w.Object, "spec", "replicatedJobs")
	slices.Reverse(jobs)
	Must(t, unstructured.SetNestedSlice(w.Object, jobs, "spec", "replicatedJobs"))
	stored, err := s.put(w)
	Must(t, err)
	sameSettings(t, "first", stored.templates()[0].Spec, merged(own.Spec, "full", 0))
	sameSettings(t, "second", stored.templates()[1].Spec, merged(own.Spec, "plain", 0))
}

func (s *server) testManyTemplates(t *testing.T) {
	const count = 32
	own := podTemplate(t, "full", bare+", "+ownTerms)
	w := newWorkload(t, kindNamed("batch.volcano.sh/Job"), own)
	tasks, _, _ := unstructured.NestedSlice(w.Object, "spec", "tasks")
	for i := len(tasks); i < count; i++ {
		tasks = append(tasks, map[string]any{"name": fmt.Sprint("task-", i), "template": tasks[0].(map[string]any)["template"]})
	}
	Must(t, unstructured.SetNestedSlice(w.Object, tasks, "spec", "tasks"))
	for range 2 {
		stored, err := s.put(w)
		Must(t, err)
		sameSettings(t, "the last", stored.templates()[count-1].Spec, merged(own.Spec, "full", 0))
	}
}

func (s *server) testOddObjects(t *testing.T) {
	for _, odd := range []string{
		"1", "[]", "{tasks: {a: 1}}", "{tasks: [1, null, [], {template: 1}, {template: []}, {name: [], template: {metadata: []}}]}",
		"{tasks: [{template: {metadata: {labels: []}}}, {template: {metadata: {labels: x, annotations: 1}}}, {template: {metadata: {labels: null}}}]}",
	} {
		w := newWorkload(t, kindNamed("batch.volcano.sh/Job"), podTemplate(t, "", bare))
		w.Object["spec"] = FromYAML[any](t, odd)
		for range 2 {
			stored, err := s.put(w)
			Must(t, err)
			Equal(t, odd, AsYAML(t, stored.Object["spec"]), AsYAML(t, w.Object["spec"]))
			w.SetLabels(map[string]string{"changed": "true"})
		}
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// generateTemplate also gives the index of the container that is to get the spec.
func generateTemplate(t *testing.T, random *rand.Rand) (corev1.PodTemplateSpec, int) {
	main := pick(random, "", ", resources: {requests: {cpu: 100m, ephemeral-storage: 1Gi}, limits: {cpu: 200m}}") +
		pick(random, "", ", volumeMounts: [{name: own, mountPath: /data}]", ", volumeMounts: [{name: own, mountPath: /dev/shm}, {name: own, mountPath: /data}]")
	sidecar := pick(random, "", "{name: proxy, image: none}, ")
	own := "containers: [" + sidecar + "{name: main, image: none" + main + "}]" +
		pick(random, "", ", nodeSelector: {zone: b, disk: ssd}") + pick(random, "", ", schedulerName: own") +
		pick(random, "", ", tolerations: [{key: own, operator: Exists}, {key: spot, operator: Exists}]") +
		pick(random, "", ", "+ownTerms, ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}}")
	if strings.Contains(main, "volumeMounts") || random.IntN(2) == 0 {
		own += ", volumes: [{name: own, emptyDir: {}}]"
	}
	template := podTemplate(t, pick(random, "full", "full", "full", "unlimited", "unlimited", "plain", "", "", pick(random, "off", "unknown")), own)
	template.Annotations = pick(random, nil, map[string]string{"aiinfra.internal/container": "main", "kubectl.kubernetes.io/default-container": "proxy"},
		map[string]string{"kubectl.kubernetes.io/default-container": "main"})
	container := 0
	if template.Annotations != nil && sidecar != "" {
		container = 1
	}
	if name := template.Labels[spec.NameLabel]; name != "" && random.IntN(5) == 0 {
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, stampAnnotation, "spec:"+name+" resource:cpu=9 container:"+template.Spec.Containers[container].Name)
	}
	return template, container
}

func (s *server) testGeneratedObjects(t *testing.T) {
	filled, refused := 0, 0
	for seed := range uint64(250) {
		random := rand.New(rand.NewPCG(seed, 3))
		kind := pick(random, podKind, pick(random, workloadKinds()...), pick(random, workloadKinds()...))
		first, firstContainer := generateTemplate(t, random)
		second, secondContainer := generateTemplate(t, random)
		w := newWorkload(t, kind, first, second).ownedBy(pick(random, "", "", "batch.volcano.sh/Job", "argoproj.io/Rollout", "example.com/Deployment"))
		own := w.templates()
		what := fmt.Sprintf("seed %d, a %s", seed, kind.kind)
		stored, err := s.put(w)
		if i := slices.IndexFunc(own, func(p corev1.PodTemplateSpec) bool {
			return slices.Contains([]string{"off", "unknown"}, p.Labels[spec.NameLabel])
		}); i >= 0 {
			ErrorContains(t, err, `the spec "`+own[i].Labels[spec.NameLabel]+`" is not offered`)
			refused++
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		again := []*workload{stored}
		if copied := newWorkload(t, kind, stored.templates()...); kind != kindNamed("batch/Job") {
			copied, err = s.dryRun(copied)
			Must(t, err)
			again = append(again, copied)
		}
		// A Job's manifest lacks the selector that the API server made, and a pod cannot be replaced.
		if kind != podKind && kind != kindNamed("batch/Job") {
			replaced, err := s.put(w)
			Must(t, err)
			again = append(again, replaced)
		}
		for round, admitted := range again {
			for i, got := range admitted.templates() {
				want := own[i].Spec
				if name := own[i].Labels[spec.NameLabel]; name != "" {
					want = merged(want, name, []int{firstContainer, secondContainer}[i])
					filled++
				}
				sameSettings(t, fmt.Sprintf("%s, template %d, admission %d", what, i, round), got.Spec, want)
			}
		}
	}
	t.Logf("%d templates filled, %d objects refused", filled, refused)
	Equal(t, "both outcomes are covered", filled > 200 && refused > 10, true)
}

func (s *server) testBrokenPolicy(t *testing.T) {
	// The stamp is still written, but none of the settings.
	s.Kubectl(t, "patch", "mutatingadmissionpolicy", "aiinfra-fill-pods", "--type=json", "-p", `[{"op": "replace", "path": "/spec/mutations/1/jsonPatch/expression",
	  "value": "[JSONPatch{op: 'add', path: '/metadata/annotations', value: {'aiinfra.internal/settings': params.spec.stamp + ' container:main'}}]"}]`)
	var err error
	Eventually(t, "the policy to break", func() bool {
		_, err = s.dryRun(newWorkload(t, podKind, podTemplate(t, "full", bare)).ownedBy("example.com/Operator"))
		return err != nil
	})
	ErrorContains(t, err, `the spec "full"`)
}

func (s *server) testUpgrade(t *testing.T) {
	version, err := mutatingVersion(t.Context(), s.client)
	Must(t, err)
	s.Apply(t, strings.NewReplacer("VERSION", version, "\n", "\n---\n").Replace(ReadFile(t, "testdata/policies-0.1.0.jsonl")))
	// 0.1.0 gave the spec to the first container, whatever the default one was.
	own := podTemplate(t, "plain", `containers: [{name: first, image: none}, {name: main, image: none}]`)
	own.Annotations = map[string]string{"kubectl.kubernetes.io/default-container": "main"}
	isEmpty := func(w *workload) bool { return w.templates()[0].Annotations[stampAnnotation] == "" }
	for _, kind := range []workloadKind{podKind, kindNamed("Deployment")} {
		Eventually(t, "the policies of 0.1.0", func() bool {
			w, err := s.dryRun(newWorkload(t, kind, own))
			return err == nil && !isEmpty(w)
		})
	}
	running := newWorkload(t, kindNamed("Deployment"), own)
	before, err := s.put(running)
	Must(t, err)

	var upgraded atomic.Bool
	var submitter sync.WaitGroup
	submitter.Go(func() {
		for pod := newWorkload(t, podKind, own); !upgraded.Load(); time.Sleep(10 * time.Millisecond) {
			if admitted, err := s.dryRun(pod); err != nil || isEmpty(admitted) {
				t.Errorf("during the upgrade, a pod was refused or admitted empty: %v", err)
			}
		}
	})
	err = Install(t.Context(), s.client, Settings{}, &Settings{}, func() {})
	upgraded.Store(true)
	submitter.Wait()
	Must(t, err)

	Lacks(t, s.Kubectl(t, "get", "mutatingadmissionpolicies,validatingadmissionpolicybindings"), "pytorch-workers")
	after, err := s.put(running)
	Must(t, err)
	Equal(t, "the Deployment", after.templates(), before.templates())
	pod, err := s.dryRun(newWorkload(t, podKind, before.templates()...).ownedBy("apps/ReplicaSet"))
	Must(t, err)
	sameSettings(t, "its pod", pod.templates()[0].Spec, before.templates()[0].Spec)
}
