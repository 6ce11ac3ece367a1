package inventory

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// PodList keeps the pods that have not finished, and those that their node rejected.
type PodList struct {
	// Items has the pods that hold room on a node.
	List[*Pod]
	Waiting, Rejected List[*Pod]

	// These let pods that are alike share their parts while the list is read.
	templates   map[string]*Template
	controllers map[OwnerReference]*OwnerReference
}

// Add decodes a pod from JSON.
func (l *PodList) Add(object []byte) error {
	var decoded podJSON
	if err := Unmarshal(object, &decoded); err != nil {
		return err
	}
	return l.add(decoded.typed(), fit.Labels(decoded.Metadata.Labels))
}

// AddTyped may change its argument.
func (l *PodList) AddTyped(p *corev1.Pod) error { return l.add(p, fit.LabelsOf(p.Labels)) }

func (l *PodList) add(p *corev1.Pod, labels fit.Labels) error {
	isRejected := p.Status.Phase == corev1.PodFailed && isRejection(&p.Status)
	if !isRejected && (p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed) {
		return nil
	}
	pod := l.newPod(p, labels)
	if pod.Node != "" && !isRejected {
		return l.append(pod, maxPods)
	}
	if p.Status.NominatedNodeName != "" && !isRejected {
		held := *pod
		held.Node, held.nominated = p.Status.NominatedNodeName, true
		l.Items = append(l.Items, &held)
	}
	pod.Status = statusOf(p)
	if isRejected {
		return l.Rejected.append(pod, maxPods)
	}
	return l.Waiting.append(pod, maxPods)
}

func (l *PodList) newPod(p *corev1.Pod, labels fit.Labels) *Pod {
	pod := &Pod{Node: p.Spec.NodeName, NotRunning: whyNotRunning(&p.Status), controller: l.controllerOf(p)}
	pod.Name, pod.Namespace, pod.Labels = p.Name, p.Namespace, labels
	pod.Terminating = p.DeletionTimestamp != nil
	pod.Priority = ptr.Deref(p.Spec.Priority, 0)
	pod.SharedCards = sharedCardsOf(p)
	pod.isStarting = p.Status.Phase == corev1.PodPending
	pod.IsUnready = pod.isStarting || slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue
	})
	if pod.Node != "" && pod.controller != nil && pod.controller.Kind == kinds.DaemonSet && p.Spec.Affinity != nil {
		p.Spec.Affinity.NodeAffinity = nil // It names the pod's node, so no two would share a template.
	}
	pod.Template = l.templateOf(p)
	pod.Requests, pod.Exclusions = pod.Template.requests, pod.Template.exclusions
	return pod
}

func (l *PodList) controllerOf(p *corev1.Pod) *OwnerReference {
	var references []OwnerReference
	for _, o := range p.OwnerReferences {
		references = append(references, OwnerReference{o.APIVersion, o.Kind, o.Name, string(o.UID), ptr.Deref(o.Controller, false)})
	}
	controller := controllerAmong(references)
	if _, isStatic := p.Annotations[corev1.MirrorPodAnnotationKey]; isStatic {
		controller = &OwnerReference{APIVersion: "v1", Kind: "Node", Controller: true}
	}
	if controller == nil {
		return nil
	}
	if l.controllers == nil {
		l.controllers = map[OwnerReference]*OwnerReference{}
	}
	if l.controllers[*controller] == nil {
		l.controllers[*controller] = controller
	}
	return l.controllers[*controller]
}

func (l *PodList) templateOf(p *corev1.Pod) *Template {
	encoded := encodeTemplate(p)
	if l.templates == nil {
		l.templates = map[string]*Template{}
	}
	template := l.templates[string(encoded)]
	if template == nil {
		template = newTemplate(string(encoded))
		l.templates[template.encoded] = template
	}
	return template
}

func statusOf(p *corev1.Pod) *PodStatus {
	status := &PodStatus{Phase: p.Status.Phase, Reason: p.Status.Reason, Message: p.Status.Message}
	status.NominatedNodeName, status.Created = p.Status.NominatedNodeName, p.CreationTimestamp.UTC()
	for _, c := range p.Status.Conditions {
		status.Conditions = append(status.Conditions, Condition{string(c.Type), c.Status, c.Reason, c.Message})
	}
	return status
}

// All gives each pod once: those that run, and then those that wait.
func (l *PodList) All() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, pods := range [][]*Pod{l.Items, l.Waiting.Items} {
			for _, pod := range pods {
				if !pod.nominated && !yield(pod) {
					return
				}
			}
		}
	}
}

// Sorted is by node first. The pods that hold no room come last.
func (l *PodList) Sorted() (objects []Object) {
	for _, pod := range slices.SortedFunc(slices.Values(l.Items), ComparePods) {
		if !pod.nominated {
			objects = append(objects, pod)
		}
	}
	return slices.Concat(objects, l.Waiting.Sorted(), l.Rejected.Sorted())
}

// Deduplicate also tells pods apart by their node, since dumps written by hand repeat a DaemonSet's name on each.
func (l *PodList) Deduplicate() {
	l.Items = keepLast(l.Items, func(p *Pod) [3]string { return [3]string{p.Name, p.Namespace, p.Node} })
	l.Waiting.Deduplicate()
	l.Rejected.Deduplicate()
}
