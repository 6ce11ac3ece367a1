package fit

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// mostOrders bounds the orders of the jobs whose nodes a queue chooses. It is those of four jobs.
const mostOrders = 24

// inEachOrder gives each admission once for each order of those jobs. isAll stays set if it has them all.
func (m *Simulation) inEachOrder(admissions []admission, isAll bool) (ordered []admission, _ bool) {
	for _, admitted := range admissions {
		var jobs []int
		likenesses := map[int]string{}
		for _, s := range admitted.shares {
			if s.levels != nil {
				jobs = append(jobs, s.job)
				likenesses[s.job] += fmt.Sprintf("%p %d %d %v;", &s.filters[0], s.count, m.Jobs[s.job].Units, s.Queue.Topology)
				likenesses[s.job] += fmt.Sprintf("%p;", s.on)
			}
		}
		orders := ordersOf(slices.Compact(jobs), likenesses)
		isAll = isAll && len(orders) <= mostOrders
		for _, admitted.order = range orders {
			ordered = append(ordered, admitted)
		}
	}
	return ordered, isAll
}

// ordersOf stops once it is past mostOrders. Swapping two jobs that are alike makes no other order.
func ordersOf(jobs []int, likenesses map[int]string) (orders [][]int) {
	if len(jobs) <= 1 {
		return [][]int{jobs}
	}
	tried := map[string]bool{}
	for i, first := range jobs {
		if tried[likenesses[first]] {
			continue
		}
		tried[likenesses[first]] = true
		for _, rest := range ordersOf(slices.Delete(slices.Clone(jobs), i, i+1), likenesses) {
			orders = append(orders, append([]int{first}, rest...))
			if len(orders) > mostOrders {
				return orders
			}
		}
	}
	return orders
}

// tryAssigned lets the queue choose the nodes of its jobs in one order, and searches for the other pods on what is left.
func (a *attempt) tryAssigned(l *layout, order []int) *trial {
	// Where something else has a say on those nodes, the queue's choice proves no failure.
	ifFailed := search.None
	if unchecked := l.uncheckedBesideTopology(); unchecked != nil {
		if search.FindComplete(&l.Problem, a.stepsEach).Proof == search.None {
			return &trial{proof: search.None, layout: l}
		}
		a.unchecked = append(a.unchecked, unchecked)
		ifFailed = search.Unknown
	}
	var moves []search.Move
	for _, job := range order {
		var sets []int
		for set, shares := range l.shares {
			if shares[0].levels != nil && shares[0].job == job {
				sets = append(sets, set)
			}
		}
		units := l.unitsOf(sets, max(a.Jobs[job].Units, 1))
		for range units {
			placed, refusal := l.assignUnit(sets, units)
			if refusal != nil {
				return &trial{proof: ifFailed, refusal: refusal}
			}
			moves = append(moves, placed...)
		}
	}
	run := search.FindComplete(&l.Problem, a.stepsEach)
	if run.Proof == search.None {
		run.Proof = ifFailed
	}
	return &trial{proof: run.Proof, layout: l, moves: append(moves, run.Moves...)}
}

// unitsOf is 1 for pods that take any nodes, since one part of them is then placed as the next is.
func (l *layout) unitsOf(sets []int, units int64) int64 {
	if len(sets) == 1 && l.shares[sets[0]][0].Queue.Topology == (TopologyRequest{}) {
		return 1
	}
	if slices.ContainsFunc(sets, func(set int) bool { return l.shares[set][0].count%units != 0 }) {
		return 1
	}
	return units
}

// uncheckedBesideTopology names what a queue does not see when it chooses nodes. It is nil where nothing else has a say on them.
func (l *layout) uncheckedBesideTopology() reason.Cause {
	for set, shares := range l.shares {
		s := shares[0]
		if s.levels == nil {
			continue
		}
		if l.Sets[set].Rules != nil || l.Sets[set].Bins != nil || slices.Contains(l.Sets[set].Access, search.Fails) {
			return reason.BesideTopology{Set: s.Set.Title()}
		}
		for other := range l.Sets {
			for node, access := range l.Sets[other].Access {
				if l.shares[other][0].levels == nil && access != search.Barred && l.Sets[set].Access[node] == search.Open &&
					l.copiesOn(other, node) > 0 && l.copiesOn(set, node) > 0 {
					return reason.BesideTopology{Set: s.Set.Title(), Other: l.shares[other][0].Set.Title()}
				}
			}
		}
	}
	return nil
}
