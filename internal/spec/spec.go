// Package spec defines metrics, resource specs and associations: their spellings, their rules and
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
	AcceleratorCount int64    `json:"acceleratorCount,omitempty"`
	Scenarios        []string `json:"scenarios,omitzero"`
	// Enabled is true where it is nil.
	Enabled *bool `json:"enabled,omitempty"`
	Placement
}

// Placement is the part of a spec that an association can replace on its cluster.
type Placement struct {
	Accelerator    *Metric             `json:"accelerator,omitempty"`
	ExtraResources map[string]Quantity `json:"extraResources,omitzero"`
	NodeSelector   map[string]string   `json:"nodeSelector,omitzero"`
	Tolerations    []string            `json:"tolerations,omitzero"`
}

// IsEnabled reports whether new jobs may ask for the spec.
func (s Spec) IsEnabled() bool { return s.Enabled == nil || *s.Enabled }

// Cards is the number of accelerators in one pod.
func (s Spec) Cards() int64 {
	if s.Accelerator == nil {
		return 0
	}
	return cmp.Or(s.AcceleratorCount, 1)
}

// With replaces each part of the spec's placement that is not nil in overrides. An empty part is not nil.
func (s Spec) With(overrides Placement) Spec {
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
	return s
}

// CompareSize orders valid specs smallest first: by cards, CPU, memory, then name.
func CompareSize(a, b Spec) int {
	left, right := a.Requests(), b.Requests()
	return cmp.Or(cmp.Compare(a.Cards(), b.Cards()), cmp.Compare(left[CPU], right[CPU]),
		cmp.Compare(left[Memory], right[Memory]), cmp.Compare(a.Name, b.Name))
}

// What an association does about a spec that does not fit.
const (
	MismatchError = "error"
	MismatchWarn  = "warn"
)

// Association offers a spec on one cluster.
type Association struct {
	// Accepted is the spec as it was last checked against the cluster.
	Accepted     Spec      `json:"accepted"`
	MinInstances int64     `json:"minInstances"`
	OnMismatch   string    `json:"onMismatch"`
	Overrides    Placement `json:"overrides,omitzero"`
}

// Effective is the spec as jobs get it on the association's cluster.
func (a Association) Effective() Spec { return a.Accepted.With(a.Overrides) }

// Demand is what one pod asks of the association's cluster.
func (a Association) Demand() Demand { return a.Effective().Demand() }

// DemandChanged reports whether a asks anything of its cluster that prior was not checked for.
func (a Association) DemandChanged(prior Association) bool {
	return !a.Demand().FitsLike(prior.Demand()) ||
		a.MinInstances > prior.MinInstances ||
		a.Accepted.IsEnabled() && !prior.Accepted.IsEnabled() ||
		a.OnMismatch == MismatchError && prior.OnMismatch == MismatchWarn
}
