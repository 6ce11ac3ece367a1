package inventory

import (
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Successors gives the pods that controllers would make in place of those that run. It is safe for concurrent use.
//
// A successor starts as a copy of the running pod, which has what webhooks add. What Kubernetes' own admission added is taken off,
// so that the rules add it again from the limit ranges and the classes as a change leaves them.
type Successors struct {
	controllers     func() map[reason.Ref]*Controller
	namespaces      func() map[string]*Namespace
	limitRanges     func() map[string][]*LimitRange
	priorityClasses func() map[string]*PriorityClass
	runtimeClasses  func() map[string]*RuntimeClass
}

// Successors is for the inventory as it is before any change.
func (i *Inventory) Successors() *Successors {
	return &Successors{
		controllers:     sync.OnceValue(i.Controllers),
		namespaces:      sync.OnceValue(i.Namespaces.ByID),
		limitRanges:     sync.OnceValue(i.LimitRanges.ByNamespace),
		priorityClasses: sync.OnceValue(i.PriorityClasses.ByID),
		runtimeClasses:  sync.OnceValue(i.RuntimeClasses.ByID),
	}
}

// SetsOf has one set for the successors of those of the pods that are alike, and the pods of each set.
func (s *Successors) SetsOf(pods []*Pod) (all []*fit.PodSet, members map[*fit.PodSet][]*Pod) {
	return groupAlike(pods, s.SetOf)
}

// SetOf is so many successors of a pod.
func (s *Successors) SetOf(pod *Pod, count int64) *fit.PodSet {
	template := pod.Typed()
	next := &template.Spec
	if controller := s.controllerOf(pod); controller != nil {
		stated := controller.Spec.Template.Typed()
		if s.IsOutdated(pod) {
			template.Labels = labels.Merge(template.Labels, stated.Labels)
			*next = withAdditionsOf(next, stated.Spec)
		} else {
			s.undoAdmission(next, &stated.Spec, pod)
		}
	}
	if s.priorityClasses()[next.PriorityClassName] != nil || ptr.Deref(next.Priority, 0) == 0 {
		next.Priority = nil
	}
	// A node whose taint it tolerates only for a while would stop it again.
	next.Tolerations = lastingTolerations(next.Tolerations)
	return pod.setOf(template, count)
}

// BareSetOf is SetOf less all that admission may have added, since a source does not show who set what.
// That is each amount and the class which the template leaves out or, where that is not known, whatever equals a default.
func (s *Successors) BareSetOf(pod *Pod, count int64) *fit.PodSet {
	template := s.SetOf(pod, count).Template
	if controller := s.controllerOf(pod); controller != nil {
		own := resourcesByContainer(new(controller.Spec.Template.Typed().Spec))
		for container := range fit.Containers(&template.Spec) {
			if resources, isStated := own[container.Name]; isStated {
				container.Resources = resources
			}
		}
		if controller.Spec.Template.Spec.PriorityClassName == "" {
			template.Spec.PriorityClassName, template.Spec.Priority = "", nil
		}
		return pod.setOf(template, count)
	}
	var stated corev1.PodSpec
	for container := range fit.Containers(&template.Spec) {
		stated.Containers = append(stated.Containers, corev1.Container{Name: container.Name})
	}
	s.undoAdmission(&template.Spec, &stated, pod)
	return pod.setOf(template, count)
}

// IsOutdated reports whether a StatefulSet would make the pod again from a later template.
func (s *Successors) IsOutdated(pod *Pod) bool {
	controller, revision := s.controllerOf(pod), pod.Labels.Get(appsv1.ControllerRevisionHashLabelKey)
	if controller == nil || controller.Revision == "" || revision == "" || revision == controller.Revision {
		return false
	}
	return !controller.Hold.Keeps(pod)
}

// controllerOf is the one that has the pod's template. It is nil where the source does not show that.
func (s *Successors) controllerOf(pod *Pod) *Controller {
	ref := pod.Controller()
	if ref.Kind == kinds.ReplicaSet && len(pod.Owners) > 1 {
		ref = pod.Owners[1]
	}
	if found := s.controllers()[ref]; found != nil && found.Spec.Template != nil && len(found.Spec.Template.Spec.Containers) > 0 {
		return found
	}
	return nil
}

// withAdditionsOf gives a later template what is added to every pod: its own volumes, sidecars, and the toleration of its cards.
func withAdditionsOf(running *corev1.PodSpec, stated corev1.PodSpec) corev1.PodSpec {
	for _, volume := range running.Volumes {
		if !slices.ContainsFunc(stated.Volumes, func(other corev1.Volume) bool { return other.Name == volume.Name }) {
			stated.Volumes = append(stated.Volumes, volume)
		}
	}
	own := resourcesByContainer(&stated)
	sidecars := func(containers []corev1.Container) []corev1.Container {
		return slices.DeleteFunc(containers, func(container corev1.Container) bool {
			_, isStated := own[container.Name]
			return isStated || slices.ContainsFunc(spec.AmountsOf(container.Resources.Requests).Keys(), fit.IsCardKey)
		})
	}
	stated.Containers = append(stated.Containers, sidecars(running.Containers)...)
	stated.InitContainers = append(stated.InitContainers, sidecars(running.InitContainers)...)
	for _, toleration := range running.Tolerations {
		if fit.IsCardKey(toleration.Key) {
			stated.Tolerations = append(stated.Tolerations, toleration)
		}
	}
	return stated
}

func resourcesByContainer(pod *corev1.PodSpec) map[string]corev1.ResourceRequirements {
	byName := map[string]corev1.ResourceRequirements{}
	for container := range fit.Containers(pod) {
		byName[container.Name] = container.Resources
	}
	return byName
}

// undoAdmission takes off what the template does not state, and one of the cluster's objects adds.
func (s *Successors) undoAdmission(next, stated *corev1.PodSpec, pod *Pod) {
	if stated.NodeName == pod.Node {
		next.NodeName = stated.NodeName
	}
	if class := s.priorityClasses()[next.PriorityClassName]; class != nil {
		next.PreemptionPolicy = stated.PreemptionPolicy
		if class.GlobalDefault && stated.PriorityClassName == "" {
			next.PriorityClassName, next.Priority = "", nil
		}
	}
	if class := s.runtimeClasses()[ptr.Deref(next.RuntimeClassName, "")]; class != nil {
		next.Overhead = nil
		undoSelector(next, stated, class.Scheduling.NodeSelector)
		next.Tolerations = slices.DeleteFunc(next.Tolerations, func(own corev1.Toleration) bool {
			isOwn := func(other corev1.Toleration) bool { return own.MatchToleration(&other) }
			return slices.ContainsFunc(class.Scheduling.Tolerations, isOwn) && !slices.ContainsFunc(stated.Tolerations, isOwn)
		})
	}
	if namespace := s.namespaces()[pod.Namespace]; namespace != nil {
		selector, _ := labels.ConvertSelectorToLabelsMap(namespace.Annotations.NodeSelector) // The rule reports one that is not valid.
		undoSelector(next, stated, selector)
	}
	for _, limitRange := range s.limitRanges()[pod.Namespace] {
		undoDefaults(next, stated, limitRange)
	}
}

func undoSelector(next, stated *corev1.PodSpec, added map[string]string) {
	maps.DeleteFunc(next.NodeSelector, func(key, _ string) bool {
		return labels.Set(added).Has(key) && !labels.Set(stated.NodeSelector).Has(key)
	})
}

// undoDefaults leaves an amount that differs from the default, since a webhook may have set it.
func undoDefaults(next, stated *corev1.PodSpec, limitRange *LimitRange) {
	own := resourcesByContainer(stated)
	undo := func(list corev1.ResourceList, defaults spec.Amounts, stated ...corev1.ResourceList) {
		for key, amount := range spec.AmountsOf(list) {
			name := corev1.ResourceName(key)
			states := func(list corev1.ResourceList) bool { _, has := list[name]; return has }
			if byDefault, has := defaults[key]; has && amount == byDefault && !slices.ContainsFunc(stated, states) {
				delete(list, name)
			}
		}
	}
	requests, limits := limitRange.Defaults()
	for container := range fit.Containers(next) {
		if resources, isStated := own[container.Name]; isStated {
			undo(container.Resources.Requests, requests, resources.Requests, resources.Limits)
			undo(container.Resources.Limits, limits, resources.Limits)
		}
	}
}

func lastingTolerations(all []corev1.Toleration) []corev1.Toleration {
	return slices.DeleteFunc(slices.Clone(all), func(t corev1.Toleration) bool { return t.TolerationSeconds != nil })
}
