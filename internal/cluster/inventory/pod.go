package inventory

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// The annotations in which HAMi and Volcano list the parts of cards that a pod holds.
const (
	hamiAnnotation    = "hami.io/vgpu-devices-allocated"
	volcanoAnnotation = "volcano.sh/vgpu-ids-new"
)

// criticalPriority is that of system-cluster-critical. No other class can be as high.
const criticalPriority = 2_000_000_000

// Pod is one that has not finished, or that its node rejected.
type Pod struct {
	fit.RunningPod
	// Node is empty for a pod that waits.
	Node     string
	Template *Template
	// NotRunning is the kubelet's reason for a container that it fails to start or to keep running, or empty.
	NotRunning string
	// Status is nil for a pod that runs.
	Status    *PodStatus
	IsUnready bool
	// IsPlanned marks one that an edit has made, so that no status counts it yet.
	IsPlanned bool
	// isStarting marks one that has its node and is still Pending, which no budget protects.
	isStarting bool
	// nominated marks the room that the scheduler holds for a waiting pod.
	nominated bool
	// controller is nil for a pod that has none.
	controller *OwnerReference
}

// PodStatus is what the cluster says of a pod that waits, or that was rejected.
type PodStatus struct {
	Phase             corev1.PodPhase
	Reason, Message   string
	Conditions        Conditions
	NominatedNodeName string
	Created           time.Time
}

// IsRunning is false for a pod that waits, or that only has room held for it.
func (p *Pod) IsRunning() bool { return p.Status == nil && !p.nominated }

// Typed is the pod's template, with its labels.
func (p *Pod) Typed() corev1.PodTemplateSpec {
	template := p.Template.Typed()
	template.Labels = p.Labels.Map()
	return template
}

// On is a copy of the pod that an edit puts on a node.
func (p *Pod) On(node string) *Pod {
	placed := *p
	placed.Node, placed.IsPlanned, placed.SharedCards = node, true, ""
	return &placed
}

// lifetimeOf goes by the kind of the pod's owner. Where that is not known, a pod ends unless it restarts whenever it exits.
func lifetimeOf(pod *Pod, registry kinds.Registry) fit.Lifetime {
	if pod.IsNodeBound() || pod.Template.isCritical {
		return fit.System
	}
	ends := !pod.Template.restarts && pod.Controller().Kind != "ReplicationController"
	for _, owner := range pod.Owners {
		if kind := registry.Titled(owner.Kind); kind != nil {
			ends = kind.Ends
		}
	}
	if ends || pod.Terminating {
		return fit.UntilDone
	}
	return fit.Service
}

var rejectionReason = regexp.MustCompile(
	`^(OutOf.*|UnexpectedAdmissionError|TopologyAffinityError|SMTAlignmentError|NodeAffinity|NodePorts|PodOSNotSupported)$`)

// isRejection reports whether a kubelet failed the pod before it started it.
func isRejection(status *corev1.PodStatus) bool {
	return strings.HasPrefix(status.Message, "Pod was rejected") || rejectionReason.MatchString(status.Reason)
}

// ComparePods orders by node, namespace and name.
func ComparePods(a, b *Pod) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// whyNotRunning leaves out the reasons that every pod has while it starts.
func whyNotRunning(status *corev1.PodStatus) string {
	for _, statuses := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range statuses {
			if waiting := statuses[i].State.Waiting; waiting != nil && waiting.Reason != "ContainerCreating" &&
				waiting.Reason != "PodInitializing" {
				return waiting.Reason
			}
		}
	}
	return ""
}

// sharedCardsOf leaves out the entries of init containers, which HAMi lists first since v2.9.
// It counts those only until the others start. Older releases do not list them.
func sharedCardsOf(p *corev1.Pod) string {
	text := p.Annotations[hamiAnnotation]
	if text == "" {
		return p.Annotations[volcanoAnnotation]
	}
	inits := len(p.Spec.InitContainers)
	if inits == 0 || strings.Count(text, ";") != inits+len(p.Spec.Containers) {
		return text
	}
	running := strings.Join(strings.SplitAfter(text, ";")[inits:], "")
	if p.Status.Phase == corev1.PodPending || !strings.Contains(running, ",") {
		return text
	}
	return running
}

// IsCriticalClass reports whether a PriorityClass is one of the two that every cluster has.
func IsCriticalClass(name string) bool {
	return name == "system-cluster-critical" || name == "system-node-critical"
}

// boundRequests keeps the sums quick. The API server stores a request of 1e9999999, which takes seconds to compare with another.
func boundRequests(p *corev1.Pod) {
	bound := func(requests corev1.ResourceList) {
		for key, quantity := range requests {
			if quantity.AsApproximateFloat64() > float64(spec.MaxAmount) {
				requests[key] = largestQuantity()
			}
		}
	}
	for _, containers := range [][]corev1.Container{p.Spec.InitContainers, p.Spec.Containers} {
		for i := range containers {
			bound(containers[i].Resources.Requests)
			bound(containers[i].Resources.Limits)
		}
	}
	bound(p.Spec.Overhead)
	if p.Spec.Resources != nil {
		bound(p.Spec.Resources.Requests)
		bound(p.Spec.Resources.Limits)
	}
}

// Spec is the one that its label names.
func (p *Pod) Spec() string { return p.Labels.Get(spec.NameLabel) }

func (p *Pod) meta() Meta { return Meta{Name: p.Name, Namespace: p.Namespace} }

// SetOf is so many pods like this one. Successors has those that would take its place.
func (p *Pod) SetOf(count int64) *fit.PodSet { return p.setOf(p.Typed(), count) }

func (p *Pod) setOf(template corev1.PodTemplateSpec, count int64) *fit.PodSet {
	if len(template.Spec.Containers) == 0 {
		template.Spec.Containers = []corev1.Container{{}}
	}
	scope := spec.Scope{Namespaces: []string{p.Namespace}, KueueQueue: p.Labels.Get(spec.KueueQueueLabel)}
	if template.Spec.SchedulerName == spec.VolcanoScheduler {
		scope.VolcanoQueue = template.Annotations[spec.VolcanoQueueAnnotation]
	}
	set := fit.NewPodSet(fit.MainSet, count, template, scope)
	set.Job, set.IsMadeAgain = p.Owner(), true
	// Kueue takes a pod anew only where it queues pods one by one. Otherwise the job keeps its admission.
	set.IsDequeued = scope.KueueQueue == ""
	return set
}

// SetsOf has one set for those of the pods that are alike, and the pods of each set.
func SetsOf(pods []*Pod) (all []*fit.PodSet, members map[*fit.PodSet][]*Pod) {
	return groupAlike(pods, (*Pod).SetOf)
}

func groupAlike(pods []*Pod, setOf func(*Pod, int64) *fit.PodSet) (all []*fit.PodSet, members map[*fit.PodSet][]*Pod) {
	type likeness struct {
		*Template
		labels fit.Labels
		owner  reason.Ref
	}
	byLikeness, members := map[likeness]*fit.PodSet{}, map[*fit.PodSet][]*Pod{}
	for _, pod := range pods {
		key := likeness{pod.Template, pod.Labels, pod.Owner()}
		if byLikeness[key] == nil {
			byLikeness[key] = setOf(pod, 0)
			all = append(all, byLikeness[key])
		}
		byLikeness[key].Count++
		members[byLikeness[key]] = append(members[byLikeness[key]], pod)
	}
	return all, members
}

// PodOf is the pod that an owner makes of a template. It is on no node yet.
func (i *Inventory) PodOf(owner reason.Ref, template corev1.PodTemplateSpec) *Pod {
	template = *template.DeepCopy()
	typed := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	typed.Name, typed.Namespace = owner.Name, owner.Namespace
	typed.Spec.Priority = new(i.PriorityOf(&typed.Spec))
	pod := new(PodList).newPod(typed, fit.LabelsOf(template.Labels))
	pod.Owners = []reason.Ref{owner}
	pod.Lifetime = lifetimeOf(pod, i.Registry)
	return pod
}

// Ordinal is the number of the pod's replica. Before Kubernetes 1.28, only the name of a StatefulSet's pod has it.
func (p *Pod) Ordinal(label string) int64 {
	ordinal, _ := strconv.ParseInt(cmp.Or(p.Labels.Get(label), p.Name[strings.LastIndex(p.Name, "-")+1:]), 10, 64)
	return ordinal
}

// WaitsForNode is false for one that is nominated for a node, since it is counted there.
func (p *Pod) WaitsForNode() bool {
	return p.Node == "" && p.Status != nil && p.Status.NominatedNodeName == ""
}
