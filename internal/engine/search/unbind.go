package search

import (
	"cmp"
	"math"
	"slices"
)

// Occupant is a running pod that may be taken off its node.
type Occupant struct {
	// Request is in the order of Node.Free. Raises lists the counters that count it.
	Request []int64
	Raises  []int
	// Cost is OnePod, and then less for what decides between equal numbers of pods.
	Cost int64
}

// OnePod is the part of a cost that outweighs all else.
const OnePod = 1 << 40

// Clearing is one node with the pods that it is to take, and the occupants that go to make their room.
type Clearing struct {
	Node int
	// Pods is by set.
	Pods      []int64
	Occupants []int
	cost      int64
}

// Unbinding is nodes that together take every pod.
type Unbinding struct {
	Clearings []Clearing
	// IsFewest is set where no accepted one takes off fewer occupants.
	IsFewest bool
}

// FindUnbinding looks for the cheapest one that accept passes. occupants is by node. It is nil where it finds none.
//
// It knows resources, and the rules that keep pods off one node. All else is for accept, which may also spend steps.
// It lists each way to clear one node, and then combines those by branch and bound.
func FindUnbinding(p *Problem, occupants [][]Occupant, steps int64, accept func([]Clearing) (passes bool, steps int64)) *Unbinding {
	u := &unbinder{state: newState(p, 0), accept: accept, options: make([][]Clearing, len(p.Sets)), bestCost: math.MaxInt64}
	u.isUsed = make([]bool, len(p.Nodes))
	for node := range p.Nodes {
		u.steps = max(steps/2/int64(len(p.Nodes)), leastStepsForANode)
		u.listClearings(node, occupants[node], make([]int64, len(p.Sets)), 0)
	}
	for set, options := range u.options {
		if options == nil && p.Sets[set].Count > 0 {
			return nil
		}
		slices.SortStableFunc(options, func(a, b Clearing) int { return cmp.Compare(a.cost*b.Pods[set], b.cost*a.Pods[set]) })
	}
	u.order = indexes(len(p.Sets))
	slices.SortStableFunc(u.order, func(a, b int) int { return cmp.Compare(u.leastCost(b, 0), u.leastCost(a, 0)) })
	u.steps = steps / 2
	u.extend(0, 0, 0)
	if u.best == nil {
		return nil
	}
	// A list that was cut short has the fewest for its node, so it matters only once one of those has been refused.
	return &Unbinding{Clearings: u.best, IsFewest: !u.isSpent() && !u.lacksFewest && (!u.isCutShort || !u.hasRefused)}
}

const leastStepsForANode = 2000

type unbinder struct {
	*state
	accept func([]Clearing) (bool, int64)
	// options has, for each set, the clearings that take some of its pods. The cheapest for each such pod comes first.
	options [][]Clearing
	// order has the dearest set first.
	order        []int
	chosen, best []Clearing
	bestCost     int64
	isUsed       []bool

	isCutShort, lacksFewest, hasRefused bool
}

// leastCost bounds what the set's remaining pods cost, with its options from one on.
func (u *unbinder) leastCost(set, from int) int64 {
	if u.left[set] == 0 {
		return 0
	}
	option := u.options[set][from]
	return option.cost / option.Pods[set] * u.left[set]
}

// extend gives nodes to the set at a place in the order, from one of its options on, and then to the sets after it.
func (u *unbinder) extend(place, from int, cost int64) {
	if place == len(u.order) {
		passes, steps := u.accept(u.chosen)
		u.steps -= steps
		u.hasRefused = u.hasRefused || !passes
		if passes {
			u.best, u.bestCost = slices.Clone(u.chosen), cost
		}
		return
	}
	set := u.order[place]
	if u.left[set] == 0 {
		u.extend(place+1, 0, cost)
		return
	}
	for i := from; i < len(u.options[set]) && cost+u.leastCost(set, i) < u.bestCost && !u.isSpent(); i++ {
		u.steps--
		option := u.options[set][i]
		if u.isUsed[option.Node] || cost+option.cost >= u.bestCost || !isWithin(option.Pods, u.left) {
			continue
		}
		u.isUsed[option.Node], u.chosen = true, append(u.chosen, option)
		addTimes(u.left, option.Pods, -1)
		u.extend(place, i+1, cost+option.cost)
		addTimes(u.left, option.Pods, 1)
		u.isUsed[option.Node], u.chosen = false, u.chosen[:len(u.chosen)-1]
	}
}

func isWithin(amounts, limits []int64) bool {
	for i, amount := range amounts {
		if amount > limits[i] {
			return false
		}
	}
	return true
}
