package spec

import "cmp"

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
	Scope
}

// Scope is where on its cluster a spec is checked. At most one of its queues is set.
type Scope struct {
	// Namespaces must each hold MinInstances on their own.
	Namespaces   []string `json:"namespaces,omitzero"`
	KueueQueue   string   `json:"kueueQueue,omitempty"`
	VolcanoQueue string   `json:"volcanoQueue,omitempty"`
	AIHCQueue    string   `json:"aihcQueue,omitempty"`
	// TopologyKey is a node label, one value of which must hold MinInstances.
	TopologyKey string `json:"topologyKey,omitempty"`
}

// VolcanoScheduler is the scheduler that a Volcano queue implies.
const VolcanoScheduler = "volcano"

// Effective is the spec as jobs get it on the association's cluster.
func (a Association) Effective() Spec { return a.Accepted.With(a.Overrides) }

// Demand is what one pod asks of the association's cluster.
func (a Association) Demand() Demand {
	demand := a.Effective().Demand()
	demand.Scope, demand.Namespaces = a.Scope, sortedSet(a.Namespaces)
	if a.VolcanoQueue != "" {
		demand.SchedulerName = cmp.Or(demand.SchedulerName, VolcanoScheduler)
	}
	return demand
}

// DemandChanged reports whether a asks anything of its cluster that prior was not checked for.
func (a Association) DemandChanged(prior Association) bool {
	return !a.Demand().FitsLike(prior.Demand()) ||
		a.MinInstances > prior.MinInstances ||
		a.Accepted.IsEnabled() && !prior.Accepted.IsEnabled() ||
		a.OnMismatch == MismatchError && prior.OnMismatch == MismatchWarn
}
