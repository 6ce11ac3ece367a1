package kinds

import (
	"slices"
)

// Pods is the part of a declaration that says which pods an object makes.
type Pods struct {
	// Sets is empty for a kind that makes none.
	Sets []PodSet `yaml:"podSets"`
	// AreInTurn is set where the sets run one at a time.
	AreInTurn bool `yaml:"inTurn"`
	// IsQueuedByPod is set where Kueue admits the pods one by one.
	IsQueuedByPod bool `yaml:"queuedByPod"`
	// Update is nil where the old pods stop before the new ones start.
	Update *Update `yaml:"update"`
	// Claims gives the PersistentVolumeClaims that the controller makes.
	Claims *Expression `yaml:"claims"`
	// VolcanoQueue gives the queue of the gang that the controller makes, if it is run with VolcanoNeeds.
	VolcanoQueue *Expression `yaml:"volcanoQueue"`
	VolcanoNeeds string      `yaml:"volcanoNeeds"`

	Unverified []Condition `yaml:"unverified"`
	Refused    []Condition `yaml:"refused"`
	Notes      []Condition `yaml:"notes"`
}

// PodSet is the pods of one template. Only Name, and one of Template and As, are needed.
type PodSet struct {
	Name string `yaml:"name"`
	// Each gives a list or a map. There is then one set for each entry, which the other expressions know as item and key.
	Each     *Expression `yaml:"each"`
	When     *Expression `yaml:"when"`
	Count    *Expression `yaml:"count"`
	Template *Expression `yaml:"template"`
	// As is the title of another kind, of which Spec gives the spec. Count is then the number of such objects.
	As   string      `yaml:"as"`
	Spec *Expression `yaml:"spec"`
	// Labels gives those that the controller adds. Varying has the keys of those whose value differs from pod to pod.
	Labels  *Expression `yaml:"labels"`
	Varying []string    `yaml:"varying"`
}

// Update is how new pods take the place of old ones.
type Update struct {
	When *Expression `yaml:"when"`
	// AllAtOnce gives whether every new pod starts before an old one stops. If not, the next three count replicas, as a Deployment's do.
	AllAtOnce      *Expression `yaml:"allAtOnce"`
	Replicas       *Expression `yaml:"replicas"`
	MaxSurge       *Expression `yaml:"maxSurge"`
	MaxUnavailable *Expression `yaml:"maxUnavailable"`
	// ReplicaLabel is equal on the pods of one replica, where that has several.
	ReplicaLabel string `yaml:"replicaLabel"`
	// IsAtWorst is set where the controller may need less room than this, so that a stall is not proven.
	IsAtWorst bool `yaml:"atWorst"`
}

// Condition is something that holds of some objects, or of all where When is nil.
type Condition struct {
	When    *Expression `yaml:"when"`
	Because string      `yaml:"because"`
}

// Expressions lists all of them.
func (p *Pods) Expressions() []*Expression {
	all := []*Expression{p.Claims, p.VolcanoQueue}
	for _, set := range p.Sets {
		all = append(all, set.Each, set.When, set.Count, set.Template, set.Spec, set.Labels)
	}
	if u := p.Update; u != nil {
		all = append(all, u.When, u.AllAtOnce, u.Replicas, u.MaxSurge, u.MaxUnavailable)
	}
	for _, condition := range slices.Concat(p.Unverified, p.Refused, p.Notes) {
		all = append(all, condition.When)
	}
	return slices.DeleteFunc(all, func(e *Expression) bool { return e == nil })
}
