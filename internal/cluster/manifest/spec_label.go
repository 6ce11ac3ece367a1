package manifest

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const stampAnnotation = "aiinfra.internal/settings"

// giveSpec gives a template the spec that its label names, as the admission policy would. It is zero where there is none.
func (b *builder) giveSpec(template *corev1.PodTemplateSpec) spec.Demand {
	name := template.Labels[spec.NameLabel]
	demand, isOffered := b.Offered[name]
	switch {
	case name == "" || b.file == "" && template.Annotations[stampAnnotation] != "":
		return spec.Demand{}
	case len(b.Offered) == 0:
		b.job.CannotCheck(reason.SpecNotOffered{Name: name})
		return spec.Demand{}
	case !isOffered:
		b.job.Refuse(fit.StepNamespace, reason.SpecNotOffered{Name: name, Offered: slices.Sorted(maps.Keys(b.Offered))})
		return spec.Demand{}
	}
	pod := &template.Spec
	indexOf := func(annotation string) int {
		return slices.IndexFunc(pod.Containers, func(c corev1.Container) bool {
			return c.Name == template.Annotations[annotation]
		})
	}
	index := max(indexOf("kubectl.kubernetes.io/default-container"), 0)
	if named := template.Annotations["aiinfra.internal/container"]; named != "" {
		index = indexOf("aiinfra.internal/container")
		if index < 0 {
			b.refuse("the annotation aiinfra.internal/container names " + named + ", which is not one of its containers")
			return spec.Demand{}
		}
	}
	resources := &pod.Containers[index].Resources
	requests := spec.AmountsOf(resources.Requests)
	limits := spec.AmountsOf(resources.Limits)
	maps.DeleteFunc(limits, func(key string, _ int64) bool { return demand.Requests[key] > 0 })
	maps.Copy(requests, demand.Requests)
	maps.Copy(limits, demand.ContainerLimits())
	resources.Requests = requests.ResourceList()
	resources.Limits = limits.ResourceList()
	selection := demand.Selection
	selection.NodeAffinity = fit.SelectionOf(pod).NodeAffinity
	if affinity := selection.Affinity(); affinity != nil {
		pod.Affinity = cmp.Or(pod.Affinity, affinity)
		pod.Affinity.NodeAffinity = affinity.NodeAffinity
	}
	pod.NodeSelector = labels.Merge(pod.NodeSelector, demand.NodeSelector)
	pod.Tolerations = append(pod.Tolerations, demand.Tolerations...)
	pod.PriorityClassName = cmp.Or(demand.PriorityClass, pod.PriorityClassName)
	pod.SchedulerName = cmp.Or(demand.SchedulerName, pod.SchedulerName)
	if demand.RuntimeClass != "" {
		pod.RuntimeClassName = &demand.RuntimeClass
	}
	return demand
}

// checkSpecLabel doubts an object that has the label where the admission policy does not look.
func (b *builder) checkSpecLabel() {
	isLabelled := func(set *fit.PodSet) bool { return set.Template.Labels[spec.NameLabel] != "" }
	if b.file != "" && b.meta.Labels[spec.NameLabel] != "" && b.job.PodSets != nil && !slices.ContainsFunc(b.job.PodSets, isLabelled) {
		b.job.CannotCheck(reason.SpecLabelMisplaced{Object: b.job.Object})
	}
}
