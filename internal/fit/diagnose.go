package fit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// LimitingResource is the key that runs out first on most of the nodes that matter, or "" where
// the pod gets to no node. Nodes that strand cards matter most. Cards win a tie, then the first by name.
func (r *Result) LimitingResource() string {
	if r.overMaxPerPod() {
		return r.demand.CardKey
	}
	nodes := r.where(func(node int) bool { return r.barriers[node].open() })
	nodes = preferring(nodes, r.hasAllKeys)
	nodes = preferring(nodes, func(node int) bool { return r.barriers[node].usable() })
	nodes = preferring(nodes, func(node int) bool { return r.strandedOn(node, holds(r.asks, node, (*ask).room)) > 0 })
	limiting, most := "", 0
	for i, a := range r.asks {
		if votes := len(filter(nodes, func(node int) bool { return r.limits(i, node) })); votes > most {
			limiting, most = a.key, votes
		}
	}
	return limiting
}

// limits reports whether the node has too little of one ask for a further pod.
func (r *Result) limits(askIndex, node int) bool {
	return holds(r.asks[askIndex:askIndex+1], node, (*ask).room) == holds(r.asks, node, (*ask).room) && !r.asks[askIndex].delegated(node)
}

func (r *Result) hasAllKeys(node int) bool {
	return !slices.ContainsFunc(r.asks, func(a ask) bool { return !a.supply[node].exists() && !a.dynamic })
}

func (r *Result) where(keep func(node int) bool) []int {
	var nodes []int
	for node := range r.cluster.nodes {
		if keep(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func filter(nodes []int, keep func(node int) bool) []int {
	return slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return !keep(node) })
}

// preferring narrows nodes, unless that would leave none.
func preferring(nodes []int, keep func(node int) bool) []int {
	if kept := filter(nodes, keep); len(kept) > 0 {
		return kept
	}
	return nodes
}

// retry checks a changed copy of the demand. Every fix that a message offers goes through it.
func (r *Result) retry(change func(*spec.Demand)) *Result {
	demand := r.demand
	demand.Requests, demand.NodeSelector = maps.Clone(demand.Requests), maps.Clone(demand.NodeSelector)
	demand.Tolerations = slices.Clone(demand.Tolerations)
	change(&demand)
	return r.cluster.Check(demand, r.minInstances)
}

// passes reports whether nothing that could be checked stands against the demand.
func (r *Result) passes() bool { return r.Status != NoFit && r.Status != Degraded }

// closest is the node that comes nearest to holding one pod, by the resource that it lacks most.
func (r *Result) closest(nodes []int) int {
	coverage := func(node int) (least, sum float64) {
		least = 1
		for _, a := range r.asks {
			if !a.delegated(node) {
				share := min(float64(a.healed(node))/float64(a.amount), 1)
				least, sum = min(least, share), sum+share
			}
		}
		return least, sum
	}
	return slices.MaxFunc(nodes, func(a, b int) int {
		leastA, sumA := coverage(a)
		leastB, sumB := coverage(b)
		return cmp.Or(cmp.Compare(leastA, leastB), cmp.Compare(sumA, sumB))
	})
}
