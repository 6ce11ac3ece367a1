package spec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// What an offer does about a spec that does not fit.
const (
	MismatchError = "error"
	MismatchWarn  = "warn"
)

// Offer is a spec on one cluster. Terraform and the stored format call it an association.
type Offer struct {
	// Accepted is the spec as it was last checked against the cluster.
	Accepted     Spec       `json:"accepted"`
	MinInstances int64      `json:"minInstances"`
	OnMismatch   string     `json:"onMismatch"`
	Overrides    PerCluster `json:"overrides,omitzero"`
	Scope
}

// Scope is where on its cluster a spec is checked. At most one of its queues is set.
type Scope struct {
	// Namespaces must each hold MinInstances on their own.
	Namespaces   []string `json:"namespaces,omitzero"`
	KueueQueue   string   `json:"kueueQueue,omitempty"`
	VolcanoQueue string   `json:"volcanoQueue,omitempty"`
	KAIQueue     string   `json:"kaiQueue,omitempty"`
	AIHCQueue    string   `json:"aihcQueue,omitempty"`
	// TopologyKey is a node label, one value of which must hold MinInstances.
	TopologyKey string `json:"topologyKey,omitempty"`
}

// The schedulers that a Volcano queue and a KAI queue imply.
const (
	VolcanoScheduler = "volcano"
	KAIScheduler     = "kai-scheduler"
)

// Effective is the spec as jobs get it on the offer's cluster.
func (o Offer) Effective() Spec { return o.Accepted.With(o.Overrides) }

// Demand is what one pod asks of the offer's cluster.
func (o Offer) Demand() Demand {
	demand := o.Effective().Demand()
	demand.Scope, demand.Namespaces = o.Scope, sortedSet(o.Namespaces)
	if o.VolcanoQueue != "" {
		demand.SchedulerName = cmp.Or(demand.SchedulerName, VolcanoScheduler)
	}
	if o.KAIQueue != "" {
		demand.SchedulerName = cmp.Or(demand.SchedulerName, KAIScheduler)
	}
	return demand
}

// DemandChanged reports whether a asks anything of its cluster that prior was not checked for.
func (o Offer) DemandChanged(prior Offer) bool {
	return !o.Demand().FitsLike(prior.Demand()) ||
		o.MinInstances > prior.MinInstances ||
		o.Accepted.IsEnabled() && !prior.Accepted.IsEnabled() ||
		o.OnMismatch == MismatchError && prior.OnMismatch == MismatchWarn
}

// WithScope replaces the offer's namespaces, queue and topology key, each where scope names one.
func (o Offer) WithScope(scope Scope) Offer {
	o.TopologyKey = cmp.Or(scope.TopologyKey, o.TopologyKey)
	if scope.Namespaces != nil {
		o.Namespaces = scope.Namespaces
	}
	if scope.KueueQueue+scope.VolcanoQueue+scope.KAIQueue+scope.AIHCQueue != "" {
		o.KueueQueue, o.VolcanoQueue = scope.KueueQueue, scope.VolcanoQueue
		o.KAIQueue, o.AIHCQueue = scope.KAIQueue, scope.AIHCQueue
	}
	return o
}

// OfferID names a spec on a cluster.
type OfferID struct{ Cluster, Spec string }

// String is the offer's import ID.
func (id OfferID) String() string { return id.Cluster + "/" + id.Spec }

// Compare orders by cluster, then by spec.
func (id OfferID) Compare(other OfferID) int {
	return cmp.Or(cmp.Compare(id.Cluster, other.Cluster), cmp.Compare(id.Spec, other.Spec))
}

// MarshalText lets an ID be a key in JSON.
func (id OfferID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (id *OfferID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseOfferID(string(text))
	return err
}

// ParseOfferID splits at the last slash, since only a cluster's name can hold one.
func ParseOfferID(text string) (OfferID, error) {
	slash := strings.LastIndex(text, "/")
	if slash < 0 {
		return OfferID{}, fmt.Errorf(`%q is not an association's ID; write cluster/spec, like "prod/a100-1x"`, text)
	}
	id := OfferID{Cluster: text[:slash], Spec: text[slash+1:]}
	if err := errors.Join(CheckClusterName(id.Cluster), CheckName(id.Spec)); err != nil {
		return OfferID{}, fmt.Errorf("%q is not of the form cluster/spec: %w", text, err)
	}
	return id, nil
}
