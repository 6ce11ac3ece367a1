package specpolicy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/publish"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/testenv"
)

// server is a real API server, on which the specs of offers are published.
type server struct {
	*testenv.ControlPlane
	client *kube.Client
}

var offers = map[string]spec.Offer{
	"plain": {Accepted: spec.Spec{CPU: "1"}},
	"full": {Scope: spec.Scope{KueueQueue: "gpu"}, Accepted: spec.Spec{CPU: "7500m", CPULimit: "16", Memory: "64Gi", SharedMemory: "8Gi", PerCluster: spec.PerCluster{
		Accelerator:  &spec.Metric{K8sKey: "nvidia.com/gpu", SelectorKey: "product", SelectorValues: []string{"A100", "H100"}},
		NodeSelector: map[string]string{"zone": "a"}, Tolerations: []string{"sku=gpu:NoSchedule", "spot", "empty="},
		RuntimeClass: new("sandbox"), PriorityClass: new("batch"), SchedulerName: new("other"),
	}}},
	"unlimited": {Scope: spec.Scope{VolcanoQueue: "train"}, Accepted: spec.Spec{CPU: "2", CPULimit: spec.NoLimit, PerCluster: spec.PerCluster{
		Accelerator: &spec.Metric{K8sKey: "nvidia.com/gpu", SelectorKey: "product"},
	}}},
	"kai": {Scope: spec.Scope{KAIQueue: "research"}, Accepted: spec.Spec{CPU: "1"}},
	"off": {Accepted: spec.Spec{CPU: "1", Enabled: new(false)}},
}

func startServer(t *testing.T) *server {
	plane := testenv.StartControlPlane(t, true)
	t.Cleanup(plane.Stop)
	s := &server{plane, kube.NewClient("test", kube.Connection{ConfigPaths: []string{plane.Kubeconfig}})}
	s.Apply(t, `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: x, overhead: {podFixed: {cpu: 250m}}}`)
	s.Apply(t, `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: batch}, value: 70, preemptionPolicy: Never}`)
	for name, offer := range offers {
		s.offer(t, name, offer)
	}
	return s
}

func (s *server) offer(t *testing.T, name string, offer spec.Offer) {
	offer.Accepted.Name = name
	Must(t, publish.New(s.client).Publish(t.Context(), "", offer, publish.Unguarded))
}

// defineOperators installs a CRD for each kind that is not built in, and waits until the policies work on it.
func (s *server) defineOperators(t *testing.T) {
	var definitions []string
	for _, kind := range workloadKinds() {
		if strings.Contains(kind.group, ".") {
			definitions = append(definitions, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			  metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: unapproved}}, spec: {group: %[2]s, scope: Namespaced, names: {kind: %[3]s, plural: %[1]s},
			  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, kind.plural, kind.group, kind.kind))
		}
	}
	s.Apply(t, strings.Join(definitions, "\n---\n"))
	for _, kind := range workloadKinds() {
		Eventually(t, "the policies on "+kind.kind, func() bool {
			_, err := s.dryRun(newWorkload(t, kind, podTemplate(t, "plain", bare)))
			return err == nil
		})
	}
}

// shapes has each kind's spec, written apart from the table that the policies use. $0 and $1 are templates.
var shapes = map[string]string{
	"apps/Deployment": selecting, "apps/ReplicaSet": selecting, "apps/StatefulSet": selecting, "apps/DaemonSet": selecting,
	"kubeflow.org/MPIJob":     `{mpiReplicaSpecs: {Launcher: {template: $0}, Worker: {template: $1}}}`,
	"batch/Job":               `{template: $0}`,
	"batch/CronJob":           `{schedule: "@yearly", jobTemplate: {spec: {template: $0}}}`,
	"kubeflow.org/PyTorchJob": `{pytorchReplicaSpecs: {Master: {template: $0}, Worker: {template: $1}}}`,
	"ray.io/RayCluster":       ray, "ray.io/RayJob": `{rayClusterSpec: ` + ray + `}`, "ray.io/RayService": `{rayClusterConfig: ` + ray + `}`,
	"jobset.x-k8s.io/JobSet":                   `{replicatedJobs: [{name: a, template: {spec: {template: $0}}}, {name: b, template: {spec: {template: $1}}}]}`,
	"leaderworkerset.x-k8s.io/LeaderWorkerSet": `{leaderWorkerTemplate: {leaderTemplate: $0, workerTemplate: $1}}`,
	"batch.volcano.sh/Job":                     `{tasks: [{name: a, template: $0}, {name: b, template: $1}]}`,
}

const (
	selecting = `{selector: {matchLabels: {app: a}}, template: $0}`
	ray       = `{headGroupSpec: {template: $0}, workerGroupSpecs: [{groupName: idle}, {groupName: b, template: $1}]}`
	bare      = `containers: [{name: main, image: none}]`
)

func kindNamed(name string) workloadKind {
	if i := slices.IndexFunc(workloadKinds(), func(k workloadKind) bool { return k.kind == name || k.group+"/"+k.kind == name }); i >= 0 {
		return workloadKinds()[i]
	}
	return podKind
}

func podTemplate(t *testing.T, specName, podSpec string) corev1.PodTemplateSpec {
	template := FromYAML[corev1.PodTemplateSpec](t, "{metadata: {labels: {app: a}}, spec: {"+podSpec+"}}")
	if specName != "" {
		template.Labels[spec.NameLabel] = specName
	}
	return template
}

type workload struct {
	unstructured.Unstructured
	kind workloadKind
}

// newWorkload gives the last of templates to each further place that the kind has.
func newWorkload(t *testing.T, kind workloadKind, templates ...corev1.PodTemplateSpec) *workload {
	encoded := make([]string, 2)
	for i := range encoded {
		template := templates[min(i, len(templates)-1)]
		if kind.group == "batch" {
			template.Spec.RestartPolicy = corev1.RestartPolicyNever
		}
		encoded[i] = string(kube.Encode(template))
	}
	text := encoded[0]
	if kind != podKind {
		text = "{spec: " + strings.NewReplacer("$0", encoded[0], "$1", encoded[1]).Replace(shapes[kind.group+"/"+kind.kind]) + "}"
	}
	w := &workload{kind: kind}
	w.Object = FromYAML[map[string]any](t, text)
	w.SetAPIVersion(path.Join(kind.group, "v1"))
	w.SetKind(kind.kind)
	w.SetName(kube.UniqueName("w"))
	return w
}

func (w *workload) ownedBy(groupAndKind string) *workload {
	if group, kind, owned := strings.Cut(groupAndKind, "/"); owned {
		w.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: group + "/v1", Kind: kind, Name: "owner", UID: "1", Controller: new(true)}})
	}
	return w
}

// templates finds whatever has containers, in the order of $0 and $1.
func (w *workload) templates() (found []corev1.PodTemplateSpec) {
	var visit func(value any)
	visit = func(value any) {
		switch typed := value.(type) {
		case []any:
			for _, item := range typed {
				visit(item)
			}
		case map[string]any:
			var template corev1.PodTemplateSpec
			if runtime.DefaultUnstructuredConverter.FromUnstructured(typed, &template) == nil && template.Spec.Containers != nil {
				found = append(found, template)
				return
			}
			for _, key := range slices.Sorted(maps.Keys(typed)) {
				visit(typed[key])
			}
		}
	}
	visit(w.Object)
	return found
}

func (w *workload) resource() kube.Resource {
	return kube.Resource{GroupVersion: w.GetAPIVersion(), Plural: w.kind.plural, Namespace: cmp.Or(w.GetNamespace(), "default")}
}

func (w *workload) as(stored []byte, err error) (*workload, error) {
	result := &workload{kind: w.kind}
	if err == nil {
		err = result.UnmarshalJSON(stored)
	}
	return result, err
}

func (s *server) dryRun(w *workload) (*workload, error) {
	reply, err := s.client.Reconnected().DryRun(context.Background(), w.resource(), kube.Encode(w.Object))
	return w.as(reply.Object, err)
}

// put creates the workload, or replaces it whole.
func (s *server) put(w *workload) (*workload, error) {
	err := s.client.Modify(context.Background(), w.resource(), w.GetName(), func(current []byte) ([]byte, error) {
		next := w.DeepCopy()
		next.SetResourceVersion(kube.MetadataOf(current).ResourceVersion)
		return kube.Encode(next.Object), nil
	})
	if err != nil {
		return nil, err
	}
	return w.as(s.client.Get(context.Background(), w.resource(), w.GetName()))
}

// settingsOf is the part of a pod that a spec bears on, less the API server's defaults.
func settingsOf(pod corev1.PodSpec) corev1.PodSpec {
	settings := corev1.PodSpec{
		NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Volumes: pod.Volumes, RuntimeClassName: pod.RuntimeClassName,
		PriorityClassName: pod.PriorityClassName, SchedulerName: strings.TrimPrefix(pod.SchedulerName, corev1.DefaultSchedulerName),
		Tolerations: slices.DeleteFunc(slices.Clone(pod.Tolerations), func(t corev1.Toleration) bool {
			return strings.HasPrefix(t.Key, "node.kubernetes.io/")
		}),
	}
	for _, c := range pod.Containers {
		settings.Containers = append(settings.Containers, corev1.Container{Name: c.Name, Resources: c.Resources, VolumeMounts: c.VolumeMounts})
	}
	return settings
}

func sameSettings(t *testing.T, what string, got, want corev1.PodSpec) {
	t.Helper()
	if got, want := settingsOf(got), settingsOf(want); !equality.Semantic.DeepEqual(got, want) {
		Equal(t, what, AsYAML(t, got), AsYAML(t, want))
	}
}

// merged is the test's own account of what a pod is to become.
func merged(own corev1.PodSpec, specName string, container int) corev1.PodSpec {
	pod, demand := *own.DeepCopy(), offers[specName].Demand()
	given := demand.PodSpec(corev1.Container{})
	target := &pod.Containers[container]
	limits := spec.AmountsOf(target.Resources.Limits)
	maps.DeleteFunc(limits, func(key string, _ int64) bool { return demand.Requests[key] > 0 })
	requests := spec.AmountsOf(target.Resources.Requests)
	maps.Copy(requests, demand.Requests)
	target.Resources = corev1.ResourceRequirements{Requests: requests.ResourceList(), Limits: limits.Plus(demand.ContainerLimits()).ResourceList()}
	pod.NodeSelector = labels.Merge(pod.NodeSelector, given.NodeSelector)
	for _, toleration := range given.Tolerations {
		if !slices.Contains(pod.Tolerations, toleration) {
			pod.Tolerations = append(pod.Tolerations, toleration)
		}
	}
	pod.Volumes = append(pod.Volumes, given.Volumes...)
	if given.Volumes != nil {
		if i := slices.IndexFunc(target.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == "/dev/shm" }); i >= 0 {
			target.VolumeMounts[i] = given.Containers[0].VolumeMounts[0]
		} else {
			target.VolumeMounts = append(target.VolumeMounts, given.Containers[0].VolumeMounts...)
		}
	}
	switch {
	case given.Affinity == nil:
	case pod.Affinity == nil:
		pod.Affinity = given.Affinity
	case pod.Affinity.NodeAffinity == nil:
		pod.Affinity.NodeAffinity = given.Affinity.NodeAffinity
	default:
		terms := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		for i := range terms {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, demand.NodeRequirements()...)
		}
	}
	pod.RuntimeClassName = cmp.Or(given.RuntimeClassName, pod.RuntimeClassName)
	pod.PriorityClassName = cmp.Or(given.PriorityClassName, pod.PriorityClassName)
	pod.SchedulerName = cmp.Or(given.SchedulerName, pod.SchedulerName)
	return pod
}
