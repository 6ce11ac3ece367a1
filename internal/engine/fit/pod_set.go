package fit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// PodSet is pods that are made from one template. A spec becomes one at the edge, as a manifest does.
type PodSet struct {
	// Name tells it from the other sets of its job.
	Name     string
	Count    int64
	Template corev1.PodTemplateSpec
	// Main is the index of the container that has the cards, and that sizes are suggested for.
	Main int
	// Demand is the part of the template that a fix can change, with the namespaces and the queue.
	Demand spec.Demand
	// IsOneJob is set where a queue admits the pods together. Otherwise each is a job of its own.
	IsOneJob bool
	// OnePerNode has the nodes of a DaemonSet's pods.
	OnePerNode []string
	// NotOn has nodes that its pods may not take.
	NotOn []string
	// Ordinal is nil unless all the pods belong to the replica of that number.
	Ordinal *int64
	// MinCount is the fewest with which a queue may admit the job, where that is less than Count.
	MinCount int64
	// IsPartial is set where Count is only what its queue would admit.
	IsPartial bool

	// QueuedCount is the number that a queue charges for, where that is not Count.
	QueuedCount int64
	// Exists is set for pods that have passed their namespace. Unless they are bound, their quotas have been charged too.
	Exists bool
	// IsMadeAgain is set where the template is that of a running pod, and so has what webhooks add.
	IsMadeAgain bool
	// BoundTo has a node for each of the first pods. They are there before a run starts, whether or not they fit.
	BoundTo []string
	// IsDequeued is set for those that no queue of Kueue's holds back any more.
	IsDequeued bool
	// VaryingLabels are those that the pods have beside the template's, with a value that differs from pod to pod.
	VaryingLabels []string
	// DryRuns is what the API server made of the pod, by namespace.
	DryRuns map[string]DryRun
	// Origin is nil for a spec.
	Origin *reason.Origin
	// Job is zero for a spec.
	Job reason.Ref
}

// DryRun has either the pod as it was admitted, or the server's words.
type DryRun struct {
	Sent     spec.Demand
	Admitted *corev1.Pod
	Failure  string
}

// PodSetOf is so many pods of a valid demand.
func PodSetOf(demand spec.Demand, count int64) *PodSet {
	template := corev1.PodTemplateSpec{Spec: demand.PodSpec(corev1.Container{})}
	return &PodSet{Count: count, Template: template, Demand: demand, IsOneJob: demand.TopologyKey != ""}
}

// NewPodSet is so many pods of a template. The container that has the most cards, or else the most CPU, is its main one.
func NewPodSet(name string, count int64, template corev1.PodTemplateSpec, scope spec.Scope) *PodSet {
	set := &PodSet{Name: name, Count: count, Template: template, Origin: &reason.Origin{}}
	pod := &template.Spec
	set.Demand = spec.Demand{Selection: SelectionOf(pod), Scope: scope, Limits: spec.Amounts{}}
	var mostCards int64
	for i, container := range pod.Containers {
		requests := spec.AmountsOf(container.Resources.Limits)
		maps.Copy(requests, spec.AmountsOf(container.Resources.Requests))
		cardKey := ""
		for _, key := range slices.Backward(requests.Positive().Keys()) {
			if IsCardKey(key) {
				cardKey = key
			}
		}
		if i == 0 || cmp.Or(cmp.Compare(requests[cardKey], mostCards), cmp.Compare(requests[spec.CPU], set.Demand.Requests[spec.CPU])) > 0 {
			set.Main, set.Demand.Requests, set.Demand.CardKey, mostCards = i, requests, cardKey, requests[cardKey]
			set.Origin.Resources = container.Resources
		}
	}
	limits := spec.AmountsOf(set.Origin.Resources.Limits)
	for key, request := range set.Demand.Requests {
		if limits[key] != request {
			set.Demand.Limits[key] = limits[key]
		}
	}
	return set
}

// SelectionOf is the part of a pod that picks nodes.
func SelectionOf(pod *corev1.PodSpec) spec.Selection {
	selection := spec.Selection{NodeSelector: pod.NodeSelector, Tolerations: pod.Tolerations}
	if pod.Affinity != nil && pod.Affinity.NodeAffinity != nil {
		selection.NodeAffinity = pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return selection
}

// IsRequiredSpread is false for one that the scheduler only prefers.
func IsRequiredSpread(spread corev1.TopologySpreadConstraint) bool {
	return spread.WhenUnsatisfiable != corev1.ScheduleAnyway
}

// With is a copy of the set with a changed demand.
func (s *PodSet) With(change func(*spec.Demand)) *PodSet {
	changed := *s
	changed.Demand = s.Demand.Clone()
	change(&changed.Demand)

	demand, pod := changed.Demand, &changed.Template.Spec
	pod.Containers = slices.Clone(pod.Containers)
	pod.Containers[s.Main].Resources.Requests = demand.Requests.ResourceList()
	pod.Containers[s.Main].Resources.Limits = demand.ContainerLimits().ResourceList()
	pod.NodeSelector, pod.Tolerations = demand.NodeSelector, demand.Tolerations
	if affinity := demand.Affinity(); affinity != nil || pod.Affinity != nil {
		pod.Affinity = cmp.Or(pod.Affinity.DeepCopy(), affinity)
		pod.Affinity.NodeAffinity = cmp.Or(affinity, &corev1.Affinity{}).NodeAffinity
	}
	return &changed
}

// Voice words causes for whoever wrote the set.
func (s *PodSet) Voice() reason.Voice { return reason.Voice{Origin: s.Origin} }

// Title is how a message names the set.
func (s *PodSet) Title() string {
	switch {
	case s.Job == reason.Ref{}:
		return s.Name
	case s.Name == "" || s.Name == MainSet:
		return s.Job.Kind + "/" + s.Job.Name
	}
	return s.Job.Kind + "/" + s.Job.Name + " (" + s.Name + ")"
}

// MainSet names the only set of a job that has one.
const MainSet = "main"

// Requests is what one pod asks for, before admission adds to it.
func (s *PodSet) Requests() spec.Amounts { return newPod(s, "").TemplateRequests() }

// Bound is a copy that has one pod on each of some nodes already.
func (s *PodSet) Bound(nodes []string) *PodSet {
	bound := *s
	bound.Count, bound.BoundTo = int64(len(nodes)), append([]string{}, nodes...)
	bound.Exists, bound.OnePerNode = true, nil
	return &bound
}
