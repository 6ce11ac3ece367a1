package spec

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
)

// Demand is what one pod of a spec asks of a cluster, by value. The fit check, the published copy and
// the exported pod settings all start from it, so they cannot disagree.
type Demand struct {
	Requests Amounts
	// Limits has those that are not the requests. Zero means none.
	Limits       Amounts
	SharedMemory int64
	// CardKey is the key in Requests that counts accelerators, if any does.
	CardKey   string
	MaxPerPod int64
	Selection
	RuntimeClass, PriorityClass, SchedulerName string
	Scope
}

// Selection is the part of a demand that picks nodes, whatever the pod's size.
type Selection struct {
	// CardLabel and CardModels are the metric's selector. Either can stand alone.
	CardLabel    string
	CardModels   []string
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
	// NodeAffinity is that of a real pod. No spec has one.
	NodeAffinity *corev1.NodeSelector
}

// Clone is a copy whose maps and tolerations can be changed. Its maps are never nil.
func (d Demand) Clone() Demand {
	d.Requests = d.Requests.Clone()
	d.Tolerations = slices.Clone(d.Tolerations)
	d.Limits = d.Limits.Clone()
	d.NodeSelector = labels.Merge(d.NodeSelector, nil)
	return d
}

// Requests is what one pod of a valid spec requests.
func (s Spec) Requests() Amounts {
	quantities := map[string]Quantity{CPU: s.CPU, Memory: s.Memory, EphemeralStorage: s.EphemeralStorage}
	maps.Copy(quantities, s.ExtraResources)
	requests := Amounts{}
	maps.DeleteFunc(quantities, func(_ string, quantity Quantity) bool { return quantity == "" })
	for key, quantity := range quantities {
		if amount, err := quantity.Amount(key); err == nil {
			requests[key] = amount
		}
	}
	if s.Accelerator != nil {
		requests[s.Accelerator.K8sKey] = s.Cards()
	}
	return requests
}

// Demand parses a valid spec.
func (s Spec) Demand() Demand {
	demand := Demand{Requests: s.Requests(), Selection: Selection{NodeSelector: s.NodeSelector}}
	demand.RuntimeClass = ptr.Deref(s.RuntimeClass, "")
	demand.PriorityClass = ptr.Deref(s.PriorityClass, "")
	demand.SchedulerName = ptr.Deref(s.SchedulerName, "")
	for key, limit := range map[string]Quantity{CPU: s.CPULimit, Memory: s.MemoryLimit} {
		if amount, _ := limit.Amount(key); limit != "" {
			demand.Limits = demand.Limits.Plus(Amounts{key: amount})
		}
	}
	if s.SharedMemory != "" {
		demand.SharedMemory, _ = s.SharedMemory.Amount(Memory)
	}
	if metric := s.Accelerator; metric != nil {
		demand.CardKey, demand.MaxPerPod = metric.K8sKey, metric.MaxPerPod
		demand.CardLabel = metric.SelectorKey
		demand.CardModels = sortedSet(metric.SelectorValues)
	}
	for _, text := range sortedSet(s.Tolerations) {
		toleration, _ := ParseToleration(text)
		demand.Tolerations = append(demand.Tolerations, toleration)
	}
	return demand
}

// ContainerLimits is each request, unless the demand has another limit. Kubernetes requires that for cards and huge pages.
func (d Demand) ContainerLimits() Amounts {
	limits := d.Requests.Clone()
	for key, limit := range d.Limits {
		limits[key] = max(limit, limits[key])
		if limit == 0 {
			delete(limits, key)
		}
	}
	return limits
}

// Equal compares by value, so an empty map or list equals none.
func (d Demand) Equal(other Demand) bool { return equality.Semantic.DeepEqual(d, other) }

// FitsLike reports whether two demands fit the same clusters. Shared memory is inside memory, so it has no part in that.
func (d Demand) FitsLike(other Demand) bool {
	d.SharedMemory = other.SharedMemory
	return d.Equal(other)
}

// NodeRequirements is the metric's selector as node affinity.
func (d Selection) NodeRequirements() []corev1.NodeSelectorRequirement {
	switch {
	case d.CardLabel == "":
		return nil
	case len(d.CardModels) == 0:
		return []corev1.NodeSelectorRequirement{{Key: d.CardLabel, Operator: corev1.NodeSelectorOpExists}}
	}
	return []corev1.NodeSelectorRequirement{{Key: d.CardLabel, Operator: corev1.NodeSelectorOpIn, Values: d.CardModels}}
}

// Affinity is NodeRequirements as a pod holds it.
func (d Selection) Affinity() *corev1.Affinity {
	required := d.NodeAffinity
	if requirements := d.NodeRequirements(); requirements != nil {
		required = cmp.Or(required.DeepCopy(), &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)})
		for i, term := range required.NodeSelectorTerms {
			required.NodeSelectorTerms[i].MatchExpressions = slices.Concat(term.MatchExpressions, requirements)
		}
	}
	if required == nil {
		return nil
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
