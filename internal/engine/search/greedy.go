package search

import (
	"cmp"
	"math"
	"slices"
)

// packer fills the nodes greedily, from what a state has room for when it is made.
type packer struct {
	*state
	slots [][]int64
	// pressure is each set's pods as a part of its slots.
	pressure []float64
	// demand is how much all the sets need each node.
	demand []float64
}

func (s *state) newPacker() *packer {
	p := &packer{state: s, demand: make([]float64, len(s.Nodes))}
	for set := range s.Sets {
		var slots []int64
		if !s.isSpent() {
			slots = s.byNode(set, s.usefulSlots)
		}
		pressure := float64(s.left[set]) / float64(max(sum(slots), 1))
		for node, count := range slots {
			if count > 0 {
				p.demand[node] += pressure
			}
		}
		p.slots = append(p.slots, slots)
		p.pressure = append(p.pressure, pressure)
	}
	return p
}

// packGreedily tries the sets that have the fewest places first, then those under most pressure, and then the sets in turn.
// It leaves the state as it found it, unless that completes the run.
func (s *state) packGreedily() Proof {
	p, start := s.newPacker(), len(s.moves)
	byFewestSlots, byPressure := p.byFewestSlots(), indexes(len(s.Sets))
	slices.SortStableFunc(byPressure, func(a, b int) int { return cmp.Compare(p.pressure[b], p.pressure[a]) })
	for _, attempt := range []struct {
		order      []int
		mostOnNode int64
	}{{byFewestSlots, math.MaxInt64}, {byPressure, math.MaxInt64}, {byFewestSlots, 1}} {
		p.pack(attempt.order, attempt.mostOnNode)
		if s.isComplete() {
			return Exists
		}
		s.rewind(start)
	}
	return Unknown
}

func (p *packer) byFewestSlots() []int {
	order, totals := indexes(len(p.Sets)), make([]int64, len(p.Sets))
	for set, slots := range p.slots {
		totals[set] = sum(slots)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(totals[a], totals[b]) })
	return order
}

// pack goes round the sets until none gains a pod, since one pod can open a domain for another.
func (p *packer) pack(order []int, mostOnNode int64) {
	nodes := make([][]int, len(p.Sets))
	for before := -1; before < len(p.moves) && !p.isSpent(); {
		before = len(p.moves)
		for _, set := range order {
			if p.left[set] == 0 || p.isSpent() {
				continue
			}
			if nodes[set] == nil {
				nodes[set] = p.nodesFor(set)
			}
			for gained := true; gained && p.left[set] > 0 && !p.isSpent(); {
				gained = p.sweep(set, nodes[set], mostOnNode)
			}
		}
	}
}

// sweep reports whether it placed a pod.
func (p *packer) sweep(set int, nodes []int, mostOnNode int64) bool {
	before := p.left[set]
	for _, node := range nodes {
		for placed := int64(0); placed < mostOnNode && p.left[set] > 0 && p.works(set, node); placed++ {
			p.place(set, node)
		}
	}
	return p.left[set] < before
}

// nodesFor has first the nodes that other sets need least. Where pods keep together, the roomiest domain comes before that.
func (p *packer) nodesFor(set int) []int {
	nodes := slices.DeleteFunc(indexes(len(p.Nodes)), func(node int) bool { return p.slots[set][node] == 0 })
	p.steps -= int64(len(p.Nodes) + len(p.Sets))
	room := make([]int64, len(p.Nodes))
	for other, pods := range p.Sets {
		for _, rule := range pods.Rules {
			if rule.Kind != Follow && rule.Kind != Join || other != set && !p.Sets[set].raises(rule.Counter) {
				continue
			}
			topology := p.Counters[rule.Counter].Topology
			inDomain := sumByDomain(topology, p.byNode(other, p.usefulSlots))
			for node, domain := range topology.Domain {
				if domain >= 0 {
					room[node] += inDomain[domain]
				}
			}
		}
	}
	slices.SortStableFunc(nodes, func(a, b int) int {
		return cmp.Or(cmp.Compare(room[b], room[a]), cmp.Compare(p.demand[a], p.demand[b]))
	})
	return nodes
}

// packNextFit leaves the state as it found it, unless it completes the run.
func (s *state) packNextFit() bool {
	kept := s.steps / 2
	s.steps -= kept
	s.placeNextFit()
	s.steps = max(s.steps, 0) + kept
	if !s.isComplete() {
		s.rewind(0)
		return false
	}
	return true
}

// placeNextFit puts each pod on the first node that takes it, going on from the last that took a pod of the same access.
// The sets with the fewest nodes come first, and then the largest.
func (s *state) placeNextFit() {
	classes := s.accessClasses()
	slices.SortStableFunc(classes, func(a, b *accessClass) int { return cmp.Compare(a.open.size(), b.open.size()) })
	for _, class := range classes {
		slices.SortStableFunc(class.sets, func(a, b int) int { return slices.Compare(s.Sets[b].Request, s.Sets[a].Request) })
		node := 0
		for _, set := range class.sets {
			for misses := 0; s.left[set] > 0 && misses < len(s.Nodes) && !s.isSpent(); {
				if s.works(set, node) {
					s.place(set, node)
					misses = 0
				} else {
					node, misses = (node+1)%len(s.Nodes), misses+1
				}
			}
		}
	}
}

// finish places what it can, wherever it can, and reports whether the run is then known to be a dead end.
// The pods of last are placed only when no other can be.
func (b *blocker) finish(last int) bool {
	order := append(slices.Delete(indexes(len(b.Sets)), last, last+1), last)
	for before := -1; before < len(b.moves); {
		before = len(b.moves)
		for _, set := range order {
			b.steps--
			if b.isSpent() {
				return false
			}
			for node := 0; node < len(b.Nodes) && b.left[set] > 0; node++ {
				for b.left[set] > 0 && b.allows(set, node) {
					b.place(set, node)
				}
			}
		}
	}
	return b.hasFailed() || b.isShort()
}

// blockGreedily goes for each set that is not known to be safe, the one with the fewest places to spare first.
func (b *blocker) blockGreedily() Proof {
	for _, target := range b.targets() {
		if b.isSpent() {
			break
		}
		for _, attempt := range []func(int){b.misplace, b.takeSlots, b.crowdSmallestDomain} {
			attempt(target)
			if b.finish(target) {
				return Exists
			}
			b.rewind(0)
		}
	}
	return Unknown
}

// misplace puts pods of the target where they fail, or apart from those that they have to join.
func (b *blocker) misplace(target int) {
	for node := range b.Nodes {
		if b.left[target] > 0 && b.allows(target, node) && b.wouldFail(target, node) {
			b.place(target, node)
		}
	}
	for node := 0; node < len(b.Nodes) && b.Sets[target].has(Join); node++ {
		if b.left[target] > 0 && b.allows(target, node) {
			b.place(target, node)
		}
	}
}

// takeSlots spends the other pods where each takes the most slots from the target for its size.
func (b *blocker) takeSlots(target int) { b.takeSlotsOn(target, indexes(len(b.Nodes))) }

func (b *blocker) takeSlotsOn(target int, nodes []int) {
	others := slices.Delete(indexes(len(b.Sets)), target, target+1)
	b.steps -= int64(len(b.Sets))
	size := make([]float64, len(b.Sets))
	for _, other := range others {
		for r, amount := range b.Sets[target].Request {
			size[other] += float64(b.Sets[other].Request[r]*min(amount, 1)) / float64(max(amount, 1))
		}
	}
	slices.SortStableFunc(others, func(x, y int) int { return cmp.Compare(size[x], size[y]) })
	// A pod that takes a slot by itself is spent first, since it may take several to take one anywhere else.
	for patience := 1; patience <= 64; patience *= 2 {
		for _, node := range nodes {
			for !b.isSpent() && b.takeOneSlot(target, node, others, patience) {
			}
		}
	}
}

// takeOneSlot reports whether at most so many pods, of the first set that can, lower the target's slots on a node.
func (b *blocker) takeOneSlot(target, node int, others []int, patience int) bool {
	before, start := b.slots(target, node), len(b.moves)
	if before == 0 {
		return false
	}
	for _, other := range others {
		b.steps--
		for range patience {
			if b.left[other] == 0 || !b.allows(other, node) {
				break
			}
			// The emptiest bins come last, and a pod there spoils most.
			choices := b.binChoices(other, node)
			if len(choices) == 0 {
				break
			}
			b.placeIn(other, node, choices[len(choices)-1])
			if b.slots(target, node) < before {
				return true
			}
		}
		b.rewind(start)
	}
	return false
}

// crowdSmallestDomain takes the target's slots in the domain that has fewest, after leading its pods there.
func (b *blocker) crowdSmallestDomain(target int) {
	i := slices.IndexFunc(b.Sets[target].Rules, func(rule Rule) bool { return rule.Kind == Follow || rule.Kind == Spread })
	if i < 0 {
		return
	}
	rule := b.Sets[target].Rules[i]
	topology := b.Counters[rule.Counter].Topology
	inDomain := sumByDomain(topology, b.byNode(target, b.slots))
	nodes := slices.DeleteFunc(indexes(len(b.Nodes)), func(node int) bool { return topology.Domain[node] < 0 })
	slices.SortStableFunc(nodes, func(x, y int) int {
		return cmp.Or(
			cmp.Compare(inDomain[topology.Domain[x]], inDomain[topology.Domain[y]]),
			cmp.Compare(topology.Domain[x], topology.Domain[y]),
		)
	})
	for leader := 0; leader < len(b.Sets) && rule.Kind == Follow && !b.isSpent(); leader++ {
		b.steps -= int64(len(nodes))
		for _, node := range nodes {
			for b.Sets[leader].raises(rule.Counter) && b.left[leader] > 0 && b.allows(leader, node) {
				b.place(leader, node)
				if leader == target {
					break
				}
			}
			if leader == target && b.left[target] < b.Sets[target].Count {
				break
			}
		}
	}
	b.takeSlotsOn(target, nodes)
}
