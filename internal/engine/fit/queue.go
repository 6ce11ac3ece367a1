package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Queue gives each job one flavor from each of its groups: the first that has quota.
type Queue struct {
	Object reason.Ref
	// Groups has the flavors that suit the pod, in order, for each group of resources that it draws on.
	Groups [][]Flavor
	// OwnQuotaFirst prefers a later flavor that need not borrow to an earlier one that must.
	OwnQuotaFirst bool
	// MindsNodes is set where no job waits on a flavor that lacks nodes: the queue looks at them, or a check adds some.
	MindsNodes bool
	Topology   TopologyRequest
}

// Flavor is a kind of node that a queue has quota for.
type Flavor struct {
	Name        string
	Labels      map[string]string
	Tolerations []corev1.Toleration
	// Charges count all that the queue may borrow, and OwnCharges only its own quota.
	Charges, OwnCharges Charges
	// Levels is the node labels of its topology, the widest first. The queue chooses the nodes of a flavor that has one.
	Levels []string
}

// MaxRoutes is the most ways to take a flavor from each group that a queue can have.
const MaxRoutes = 64

// route is one flavor from each group. The last group's changes fastest.
type route struct {
	flavors   []*Flavor
	selection spec.Selection
}

func (r route) names() []string {
	names := make([]string, len(r.flavors))
	for i, flavor := range r.flavors {
		names[i] = flavor.Name
	}
	return names
}

func (r route) levels() []string {
	for _, flavor := range r.flavors {
		if flavor.Levels != nil {
			return flavor.Levels
		}
	}
	return nil
}

// restrictions keeps the pod to the nodes of the route's topology.
func (r route) restrictions() []*Restriction {
	levels := r.levels()
	if levels == nil {
		return nil
	}
	return []*Restriction{{
		Allows: func(node *Node) bool {
			return !slices.ContainsFunc(levels, func(level string) bool { return node.Labels[level] == "" })
		},
		Cause: func(nodes []string) reason.Cause { return reason.OutsideTopology{Nodes: nodes, Levels: levels} },
	}}
}

func (r route) charges() (all, own Charges) {
	for _, flavor := range r.flavors {
		all = append(all, flavor.Charges...)
		own = append(own, flavor.OwnCharges...)
	}
	return all, own
}

// chooseRoutes gives the pod its flavors' labels and tolerations. Where there is no choice, they become its own.
func (p *Pod) chooseRoutes() {
	if p.Queue == nil {
		return
	}
	p.routes = []route{{selection: p.Selection()}}
	for _, group := range p.Queue.Groups {
		var longer []route
		for _, r := range p.routes {
			for i := range group {
				longer = append(longer, r.with(&group[i]))
			}
		}
		p.routes = longer
	}
	if only := p.routes[0].selection; len(p.routes) == 1 {
		p.Spec.NodeSelector, p.Spec.Tolerations = only.NodeSelector, only.Tolerations
	}
}

func (r route) with(flavor *Flavor) route {
	r.flavors = append(slices.Clip(r.flavors), flavor)
	r.selection.Tolerations = slices.Concat(r.selection.Tolerations, flavor.Tolerations)
	selector := labels.Merge(flavor.Labels, nil)
	for key, own := range r.selection.NodeSelector {
		if theirs, set := selector[key]; set && theirs != own {
			own += " and " + theirs // The pod is never made, so no node may match.
		}
		selector[key] = own
	}
	r.selection.NodeSelector = selector
	return r
}

// HasChoiceOfFlavors reports whether a queue sends some of the pods to some nodes, and others to others.
func (p *Pod) HasChoiceOfFlavors() bool { return len(p.routes) > 1 }

// InPart gives each job that lets its queue admit a part only as many pods as the queue would admit.
func (m *Simulation) InPart(scenario Scenario) *Simulation {
	jobs := slices.Clone(m.Jobs)
	for _, each := range m.members {
		if each.Set.MinCount == 0 {
			continue
		}
		var admitted int64
		for _, route := range each.routes {
			charges, _ := route.charges()
			admitted = max(admitted, charges.allow()[scenario])
		}
		if set := *each.Set; each.routes != nil && admitted < set.Count {
			set.Count, set.IsPartial = max(admitted, set.MinCount), true
			jobs[each.job] = new(*jobs[each.job])
			jobs[each.job].PodSets = []*PodSet{&set}
		}
	}
	if slices.Equal(jobs, m.Jobs) {
		return m
	}
	return m.Of(jobs)
}
