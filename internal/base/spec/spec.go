// Package spec defines metrics, resource specs and offers: their spellings, their rules and
// the pod that they stand for. It does no I/O.
//
// The JSON names here are the catalog's stored format. Add to them; never rename or retype one.
package spec

import (
	"cmp"
)

// Scenarios lists the uses that a spec can be offered for.
func Scenarios() []string { return []string{"training", "inference", "development", "model-service"} }

// Metric is one kind of accelerator: the key that nodes report it under, and the nodes that have it.
type Metric struct {
	Name           string   `json:"name,omitempty"`
	K8sKey         string   `json:"k8sKey"`
	SelectorKey    string   `json:"selectorKey,omitempty"`
	SelectorValues []string `json:"selectorValues,omitzero"`
	MaxPerPod      int64    `json:"maxPerPod,omitempty"`
	Vendor         string   `json:"vendor,omitempty"`
	Model          string   `json:"model,omitempty"`
	DeviceMemory   string   `json:"deviceMemory,omitempty"`
	Description    string   `json:"description,omitempty"`
}

// Spec is a named size of one pod.
type Spec struct {
	Name             string   `json:"name,omitempty"`
	DisplayName      string   `json:"displayName,omitempty"`
	Description      string   `json:"description,omitempty"`
	CPU              Quantity `json:"cpu,omitempty"`
	Memory           Quantity `json:"memory,omitempty"`
	EphemeralStorage Quantity `json:"ephemeralStorage,omitempty"`
	SharedMemory     Quantity `json:"sharedMemory,omitempty"`
	// Each limit is its request where it is empty. It can be NoLimit.
	CPULimit         Quantity `json:"cpuLimit,omitempty"`
	MemoryLimit      Quantity `json:"memoryLimit,omitempty"`
	AcceleratorCount int64    `json:"acceleratorCount,omitempty"`
	Scenarios        []string `json:"scenarios,omitzero"`
	// Enabled is true where it is nil.
	Enabled *bool `json:"enabled,omitempty"`
	PerCluster
}

// PerCluster is the part of a spec that an offer can replace on its cluster.
type PerCluster struct {
	Accelerator    *Metric             `json:"accelerator,omitempty"`
	ExtraResources map[string]Quantity `json:"extraResources,omitzero"`
	NodeSelector   map[string]string   `json:"nodeSelector,omitzero"`
	Tolerations    []string            `json:"tolerations,omitzero"`
	RuntimeClass   *string             `json:"runtimeClass,omitempty"`
	PriorityClass  *string             `json:"priorityClass,omitempty"`
	SchedulerName  *string             `json:"schedulerName,omitempty"`
}

// NoLimit is the limit of a container that may use all that its node has to spare.
const NoLimit Quantity = "none"

// IsEnabled reports whether new jobs may ask for the spec.
func (s Spec) IsEnabled() bool { return s.Enabled == nil || *s.Enabled }

// Cards is the number of accelerators in one pod.
func (s Spec) Cards() int64 {
	if s.Accelerator == nil {
		return 0
	}
	return cmp.Or(s.AcceleratorCount, 1)
}

// With replaces each part of the spec's own that is not nil in overrides. An empty part is not nil.
func (s Spec) With(overrides PerCluster) Spec {
	if overrides.Accelerator != nil {
		s.Accelerator = overrides.Accelerator
	}
	if overrides.ExtraResources != nil {
		s.ExtraResources = overrides.ExtraResources
	}
	if overrides.NodeSelector != nil {
		s.NodeSelector = overrides.NodeSelector
	}
	if overrides.Tolerations != nil {
		s.Tolerations = overrides.Tolerations
	}
	s.RuntimeClass = cmp.Or(overrides.RuntimeClass, s.RuntimeClass)
	s.PriorityClass = cmp.Or(overrides.PriorityClass, s.PriorityClass)
	s.SchedulerName = cmp.Or(overrides.SchedulerName, s.SchedulerName)
	return s
}

// CompareSize orders valid specs smallest first: by cards, CPU, memory, then name.
func CompareSize(a, b Spec) int {
	left, right := a.Requests(), b.Requests()
	return cmp.Or(cmp.Compare(a.Cards(), b.Cards()), cmp.Compare(left[CPU], right[CPU]),
		cmp.Compare(left[Memory], right[Memory]), cmp.Compare(a.Name, b.Name))
}
