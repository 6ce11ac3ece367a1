package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A pattern is the number of pods of each set on one node. Both questions can be put as a choice of one pattern for each node:
// patterns that together hold every pod, or patterns that each shut a set out and together need no more pods than there are.
// Weights on the sets turn that into one small knapsack for each class of nodes, and mix finds the weights.

// class is nodes that are alike to a pattern.
type class struct {
	nodes []int
	free  []int64
	// most is the most pods of each set on one node.
	most []int64
	// repelling has, for each set, the sets that it cannot share the node with.
	repelling [][]int
	// blocking has the sets of which one pod shuts the target out.
	blocking []bool
}

// classesOf groups nodes. target is negative where the patterns are to hold pods, and not to block any.
func (s *state) classesOf(nodes []int, target int, slots func(set, node int) int64) (classes []*class) {
	index := map[string]*class{}
	for _, node := range nodes {
		c := &class{free: slices.Clone(s.free[node]), blocking: make([]bool, len(s.Sets)), repelling: make([][]int, len(s.Sets))}
		for set := range s.Sets {
			c.most = append(c.most, min(slots(set, node), s.left[set]))
			c.blocking[set] = target >= 0 && s.repelsOn(set, target, node)
			for other := 0; other < len(s.Sets) && s.Sets[set].Rules != nil; other++ {
				if other != set && s.repelsOn(other, set, node) && s.repelsOn(set, other, node) {
					c.repelling[set] = append(c.repelling[set], other)
				}
			}
		}
		key := fmt.Sprint(c.blocking, c.repelling) + string(appendAll(appendAll(nil, c.free...), c.most...))
		s.steps -= int64(len(key))
		if index[key] == nil {
			index[key] = c
			classes = append(classes, c)
		}
		index[key].nodes = append(index[key].nodes, node)
	}
	return classes
}

// knapsack finds the best pattern of one class under some weights.
type knapsack struct {
	*state
	class   *class
	weights []int64
	// order has the sets that may be in a pattern.
	order         []int
	room, pattern []int64
	best          []int64
	bestValue     int64
}

func (s *state) newKnapsack(c *class, weights []int64) *knapsack {
	order := slices.DeleteFunc(indexes(len(s.Sets)), func(set int) bool { return c.most[set] == 0 })
	return &knapsack{state: s, class: c, weights: weights, order: order, room: slices.Clone(c.free), pattern: make([]int64, len(s.Sets))}
}

// mostMore is how many pods of a set the pattern can still take.
func (k *knapsack) mostMore(set int) int64 {
	k.steps--
	if slices.ContainsFunc(k.class.repelling[set], func(other int) bool { return k.pattern[other] > 0 }) {
		return 0
	}
	return min(k.class.most[set], copies(k.room, k.Sets[set].Request))
}

func (k *knapsack) set(set int, count int64) {
	addTimes(k.room, k.Sets[set].Request, k.pattern[set]-count)
	k.pattern[set] = count
}

// heaviest is the pattern of the greatest weight.
func (k *knapsack) heaviest() (pattern []int64, weight int64) {
	slices.SortStableFunc(k.order, func(a, b int) int { return cmp.Compare(k.weights[b], k.weights[a]) })
	k.bestValue = -1
	var extend func(from int, value int64)
	extend = func(from int, value int64) {
		if from == len(k.order) {
			if value > k.bestValue {
				k.best, k.bestValue = slices.Clone(k.pattern), value
			}
			return
		}
		if k.isSpent() || float64(value)+k.mostWeightLeft(from) < float64(k.bestValue)+0.5 {
			return
		}
		set := k.order[from]
		for count := k.mostMore(set); count >= 0; count-- {
			k.set(set, count)
			extend(from+1, value+count*k.weights[set])
			if from+1 == len(k.order) {
				break
			}
		}
		k.set(set, 0)
	}
	extend(0, 0)
	return k.best, k.bestValue
}

// mostWeightLeft bounds what the remaining sets can add: each on its own, or the best of them for each resource.
func (k *knapsack) mostWeightLeft(from int) float64 {
	var alone int64
	for _, set := range k.order[from:] {
		alone += k.weights[set] * k.mostMore(set)
	}
	bound := float64(alone)
	for r, room := range k.room {
		var perUnit float64
		var without int64
		for _, set := range k.order[from:] {
			if amount := k.Sets[set].Request[r]; amount > 0 {
				perUnit = max(perUnit, float64(k.weights[set])/float64(amount))
			} else {
				without += k.weights[set] * k.class.most[set]
			}
		}
		bound = min(bound, float64(perUnit*float64(max(room, 0)))+float64(without))
	}
	return bound
}

// lightest is the pattern of the least weight that leaves no room for the target. It is nil where there is none.
func (k *knapsack) lightest(target int) (pattern []int64, weight int64) {
	slices.SortStableFunc(k.order, func(a, b int) int { return cmp.Compare(k.weights[a], k.weights[b]) })
	k.bestValue = math.MaxInt64
	var extend func(from int, value int64)
	extend = func(from int, value int64) {
		if k.isSpent() || float64(value)+k.leastWeightLeft(from, target) > float64(k.bestValue)-0.5 {
			return
		}
		set := k.order[from]
		most := k.mostMore(set)
		for count := int64(1); count <= most; count++ {
			k.set(set, count)
			if k.class.blocking[set] || copies(k.room, k.Sets[target].Request) == 0 {
				if total := value + count*k.weights[set]; total < k.bestValue {
					k.best, k.bestValue = slices.Clone(k.pattern), total
				}
				most = count - 1
			}
		}
		for count := most; count >= 0; count-- {
			k.set(set, count)
			extend(from+1, value+count*k.weights[set])
		}
	}
	extend(0, 0)
	return k.best, k.bestValue
}

// leastWeightLeft bounds what the remaining sets must add to block the target. It is infinite where they cannot.
func (k *knapsack) leastWeightLeft(from, target int) float64 {
	bound := math.Inf(1)
	for _, set := range k.order[from:] {
		k.steps--
		if k.class.blocking[set] {
			bound = min(bound, float64(k.weights[set]))
		}
		for r, wanted := range k.Sets[target].Request {
			if amount := k.Sets[set].Request[r]; wanted > 0 && amount > 0 {
				pods := max(float64(k.room[r]-wanted+1)/float64(amount), 1)
				bound = min(bound, float64(pods*float64(k.weights[set])))
			}
		}
	}
	return bound
}

// mostSetsInPatterns keeps the knapsacks and the linear programme small.
const mostSetsInPatterns = 40

// packByPatterns proves that no choice of patterns holds every pod, or else follows a fractional choice towards a whole one.
func (s *state) packByPatterns() Proof {
	if len(s.Sets) > mostSetsInPatterns {
		return Unknown
	}
	nodes := indexes(len(s.Nodes))
	for isFirst := true; len(nodes) > 0 && !s.isSpent(); isFirst = false {
		m := &fractionalChoice{
			state:   s,
			classes: s.classesOf(nodes, -1, s.usefulSlots),
			amounts: slices.Clone(s.left),
			sign:    1,
			best:    (*knapsack).heaviest,
		}
		proof := m.solve()
		if proof == None && isFirst {
			return None
		} else if proof != Exists {
			break
		}
		nodes = m.placeWholePart(s.works)
		if s.packGreedily() == Exists {
			return Exists
		}
	}
	return Unknown
}

// blockByPatterns does the same for patterns that block each set.
func (b *blocker) blockByPatterns() Proof {
	if len(b.Sets) > mostSetsInPatterns {
		return Unknown
	}
	if b.prove(b.cannotBeBlocked) == None {
		return None
	}
	for _, target := range b.targets() {
		for !b.isSpent() {
			m := b.blockingChoice(region{target, b.byNode(target, b.slots), make([]bool, len(b.Sets))})
			if m.classes == nil || m.solve() != Exists {
				break
			}
			before := len(b.moves)
			m.placeWholePart(b.allows)
			if len(b.moves) == before {
				break
			}
		}
		b.takeSlots(target)
		if b.finish(target) {
			return Exists
		}
		b.rewind(0)
	}
	return Unknown
}

// cannotBeBlocked knows only of resources and of rules on one node.
func (b *blocker) cannotBeBlocked(r region) bool {
	for other := range b.Sets {
		if _, wider := b.repels(other, r.target); wider != nil && !r.harmless[other] {
			return false
		}
	}
	for node, slots := range r.slots {
		if request := b.Sets[r.target].binsOn(node); slots > 0 && request != nil && !request.Unseen {
			return false
		}
	}
	return b.blockingChoice(r).solve() == None
}

func (b *blocker) blockingChoice(r region) *fractionalChoice {
	m := &fractionalChoice{state: b.state, amounts: slices.Clone(b.left), sign: -1}
	m.amounts[r.target] = max(m.amounts[r.target]-1, 0)
	nodes := slices.DeleteFunc(indexes(len(b.Nodes)), func(node int) bool { return r.slots[node] == 0 })
	m.classes = b.classesOf(nodes, r.target, func(set, node int) int64 {
		if r.harmless[set] {
			return 0
		}
		return min(b.slots(set, node), m.amounts[set])
	})
	m.best = func(k *knapsack) ([]int64, int64) { return k.lightest(r.target) }
	return m
}
