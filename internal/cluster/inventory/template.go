package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Template is all that decides where a running pod could go again. Pods that are alike share one.
type Template struct {
	// encoded is a PodTemplateSpec in protobuf, which takes a tenth of the memory. It has no labels, since those vary from pod to pod.
	encoded              string
	requests             []fit.Amount
	exclusions           *fit.Exclusions
	isCritical, restarts bool
	// Spreads is set for a required spread.
	Spreads bool
	// followed has the selectors of its required affinity to other pods.
	followed []labels.Selector
}

// encodeTemplate may change the pod.
func encodeTemplate(p *corev1.Pod) []byte {
	fit.SetDefaults(p)
	boundRequests(p)
	template := corev1.PodTemplateSpec{Spec: placementOf(&p.Spec)}
	template.Spec.NodeName = ""
	template.Annotations = p.Annotations
	maps.DeleteFunc(template.Annotations, func(key, _ string) bool { return !bearsOnScheduling(key) })
	if isResizing(p) {
		foldContainers(p, &template.Spec)
	}
	encoded, _ := template.Marshal() // It fails on no value.
	return encoded
}

// isResizing reports whether a pod may hold other amounts than its spec asks for.
func isResizing(p *corev1.Pod) bool {
	same := func(a, b corev1.ResourceList) bool { return a == nil || maps.EqualFunc(a, b, resource.Quantity.Equal) }
	for container := range fit.Containers(&p.Spec) {
		for _, statuses := range [][]corev1.ContainerStatus{p.Status.ContainerStatuses, p.Status.InitContainerStatuses} {
			for i := range statuses {
				status, asked := &statuses[i], container.Resources.Requests
				isAsAsked := same(status.AllocatedResources, asked) && (status.Resources == nil || same(status.Resources.Requests, asked))
				if status.Name == container.Name && !isAsAsked {
					return true
				}
			}
		}
	}
	return p.Spec.Resources != nil && (p.Status.Resources != nil || p.Status.AllocatedResources != nil)
}

// foldContainers gives the template one container, with all that the pod holds.
func foldContainers(p *corev1.Pod, into *corev1.PodSpec) {
	options := podresource.PodResourcesOptions{
		UseStatusResources: true,
		InPlacePodLevelResourcesVerticalScalingEnabled: true,
		ExcludeOverhead: true,
	}
	all := corev1.Container{Name: "all", Ports: cmp.Or(fit.ExclusionsOf(&p.Spec), &fit.Exclusions{}).Ports}
	all.Resources.Requests = podresource.PodRequests(p, options)
	all.Resources.Limits = podresource.PodLimits(p, options)
	into.Containers, into.InitContainers, into.Resources = []corev1.Container{all}, nil, nil
}

func newTemplate(encoded string) *Template {
	t := &Template{encoded: encoded}
	pod := &corev1.Pod{Spec: t.Typed().Spec}
	t.exclusions = fit.ExclusionsOf(&pod.Spec)
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		for _, term := range affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil {
				t.followed = append(t.followed, selector)
			}
		}
	}
	t.Spreads = slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, fit.IsRequiredSpread)
	t.restarts = pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	t.isCritical = IsCriticalClass(pod.Spec.PriorityClassName) || ptr.Deref(pod.Spec.Priority, 0) >= criticalPriority
	for key, quantity := range podresource.PodRequests(pod, podresource.PodResourcesOptions{}) {
		if quantity.Sign() >= 0 {
			t.requests = append(t.requests, fit.Amount{Key: string(key), Amount: spec.AmountOf(string(key), quantity)})
		}
	}
	slices.SortFunc(t.requests, func(a, b fit.Amount) int { return cmp.Compare(a.Key, b.Key) })
	return t
}

// Typed is a copy in Kubernetes' own type.
func (t *Template) Typed() (template corev1.PodTemplateSpec) {
	_ = template.Unmarshal([]byte(t.encoded)) // It was encoded here.
	return template
}

// placementOf is a pod's spec, less all that has no part in where it goes. So no image, command or environment value reaches a snapshot.
func placementOf(whole *corev1.PodSpec) corev1.PodSpec {
	placement := corev1.PodSpec{
		Containers:                placedContainers(whole.Containers, whole.HostNetwork),
		InitContainers:            placedContainers(whole.InitContainers, whole.HostNetwork),
		Resources:                 whole.Resources,
		Overhead:                  whole.Overhead,
		ResourceClaims:            whole.ResourceClaims,
		NodeName:                  whole.NodeName,
		NodeSelector:              whole.NodeSelector,
		Affinity:                  whole.Affinity,
		Tolerations:               whole.Tolerations,
		TopologySpreadConstraints: whole.TopologySpreadConstraints,
		HostNetwork:               whole.HostNetwork,
		OS:                        whole.OS,
		Priority:                  whole.Priority,
		PriorityClassName:         whole.PriorityClassName,
		PreemptionPolicy:          whole.PreemptionPolicy,
		RuntimeClassName:          whole.RuntimeClassName,
		ServiceAccountName:        whole.ServiceAccountName,
		SchedulerName:             whole.SchedulerName,
		SchedulingGates:           whole.SchedulingGates,
		SchedulingGroup:           whole.SchedulingGroup,
		RestartPolicy:             whole.RestartPolicy,
		ActiveDeadlineSeconds:     whole.ActiveDeadlineSeconds,
	}
	for _, volume := range whole.Volumes {
		kept := corev1.VolumeSource{PersistentVolumeClaim: volume.PersistentVolumeClaim}
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			claim := &corev1.PersistentVolumeClaimTemplate{Spec: volume.Ephemeral.VolumeClaimTemplate.Spec}
			kept.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: claim}
		}
		if volume.HostPath != nil && isPluginFolder(volume.HostPath.Path) {
			kept.HostPath = volume.HostPath
		}
		if kept != (corev1.VolumeSource{}) {
			placement.Volumes = append(placement.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: kept})
		}
	}
	return placement
}

func placedContainers(containers []corev1.Container, hasHostNetwork bool) []corev1.Container {
	kept := make([]corev1.Container, len(containers))
	for i := range containers {
		whole := &containers[i]
		kept[i] = corev1.Container{Name: whole.Name, Resources: whole.Resources, RestartPolicy: whole.RestartPolicy}
		for _, port := range whole.Ports {
			if port.HostPort > 0 || hasHostNetwork {
				kept[i].Ports = append(kept[i].Ports, port)
			}
		}
		if context := whole.SecurityContext; context != nil && context.Privileged != nil {
			kept[i].SecurityContext = &corev1.SecurityContext{Privileged: context.Privileged}
		}
	}
	return kept
}

// schedulingAnnotations start the keys that a scheduler, a queue or an autoscaler reads.
var schedulingAnnotations = []string{
	"kueue.x-k8s.io/", "scheduling.volcano.sh/", "scheduling.k8s.io/", "alpha.jobset.sigs.k8s.io/", "kai.scheduler/",
	"topology.volcano.sh/", "volcano.sh/queue-name", "volcano.sh/network-topology-", "volcano.sh/numa-topology-",
	"nvidia.com/use-gputype", "nvidia.com/nouse-gputype", "gpu-fraction", "gpu-memory",
	"cluster-autoscaler.kubernetes.io/safe-to-evict", "karpenter.sh/do-not-", "descheduler.alpha.kubernetes.io/prefer-no-eviction",
}

func bearsOnScheduling(annotation string) bool {
	return slices.ContainsFunc(schedulingAnnotations, func(start string) bool { return strings.HasPrefix(annotation, start) })
}

// PodSpec is placementOf a template's.
type PodSpec corev1.PodSpec

// UnmarshalJSONFrom drops the rest.
func (s *PodSpec) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var whole corev1.PodSpec
	err := json.UnmarshalDecode(decoder, &whole)
	*s = PodSpec(placementOf(&whole))
	return err
}

// Annotations has only those that bear on scheduling.
type Annotations map[string]string

// UnmarshalJSONFrom drops the rest.
func (a *Annotations) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	err := json.UnmarshalDecode(decoder, (*map[string]string)(a))
	maps.DeleteFunc(*a, func(key, _ string) bool { return !bearsOnScheduling(key) })
	return err
}

// TemplateMeta is what is kept of a template's metadata.
type TemplateMeta struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations Annotations       `json:"annotations,omitempty"`
}

// PodTemplate is what decides where a pod that has no node can go.
type PodTemplate struct {
	Metadata TemplateMeta `json:"metadata,omitzero"`
	Spec     PodSpec      `json:"spec"`
}

// Typed is a copy in Kubernetes' own type.
func (t PodTemplate) Typed() corev1.PodTemplateSpec {
	metadata := metav1.ObjectMeta{Labels: t.Metadata.Labels, Annotations: t.Metadata.Annotations}
	typed := corev1.Pod{ObjectMeta: *metadata.DeepCopy(), Spec: *(*corev1.PodSpec)(&t.Spec).DeepCopy()}
	boundRequests(&typed)
	return corev1.PodTemplateSpec{ObjectMeta: typed.ObjectMeta, Spec: typed.Spec}
}

// HasAffinity is for a required one to other pods.
func (t *Template) HasAffinity() bool { return t.followed != nil }

// MayFollow reports whether that selects a pod, in whatever namespace.
func (t *Template) MayFollow(other *Pod) bool {
	return slices.ContainsFunc(t.followed, func(selector labels.Selector) bool { return selector.Matches(other.Labels) })
}

// Mentions reports whether the name is anywhere in the template.
func (t *Template) Mentions(name string) bool { return strings.Contains(t.encoded, name) }
