package search

import "slices"

// state is a run that is under way. Its moves can be taken back.
type state struct {
	*Problem
	free    [][]int64
	bins    [][][]int64
	tallies []tally
	// raisers is by counter: the pods of the problem that it counts.
	raisers []int64
	// left is by set, and remaining is its sum.
	left      []int64
	remaining int64
	moves     []Move
	failures  int
	// steps is what is left of the budget. Each look at a node is one.
	steps int64
}

func newState(p *Problem, steps int64) *state {
	s := &state{Problem: p, steps: steps, free: make([][]int64, len(p.Nodes)), bins: make([][][]int64, len(p.Nodes))}
	var amounts []int64
	for n, node := range p.Nodes {
		if n == 0 {
			amounts = make([]int64, 0, len(p.Nodes)*len(node.Free))
		}
		amounts = append(amounts, node.Free...)
		s.free[n] = amounts[len(amounts)-len(node.Free):]
		for _, bin := range node.Bins {
			s.bins[n] = append(s.bins[n], slices.Clone(bin))
		}
	}
	s.raisers = make([]int64, len(p.Counters))
	for _, counter := range p.Counters {
		s.tallies = append(s.tallies, newTally(counter))
	}
	for _, set := range p.Sets {
		s.left = append(s.left, set.Count)
		s.remaining += set.Count
		for _, counter := range set.Raises {
			s.raisers[counter] += set.Count
		}
	}
	return s
}

func (s *state) isSpent() bool    { return s.steps <= 0 }
func (s *state) isComplete() bool { return s.remaining == 0 && s.failures == 0 }

// allows reports whether the scheduler could bind a pod of the set to the node now.
func (s *state) allows(set, node int) bool {
	pods := &s.Sets[set]
	if !s.hasRoom(set, node) {
		return false
	}
	for _, rule := range pods.Rules {
		if !s.passes(set, rule, node) {
			return false
		}
	}
	request := pods.binsOn(node)
	return request == nil || request.Unseen || s.binsServe(request, node)
}

// hasRoom is allows, but for rules and bins.
func (s *state) hasRoom(set, node int) bool {
	s.steps--
	pods := &s.Sets[set]
	if pods.Access[node] == Barred {
		return false
	}
	for r, amount := range pods.Request {
		if amount > 0 && amount > s.free[node][r] {
			return false
		}
	}
	return true
}

func (s *state) passes(set int, rule Rule, node int) bool {
	domain, counted := s.Counters[rule.Counter].Domain[node], &s.tallies[rule.Counter]
	switch {
	case rule.Kind == Join:
		return true
	case domain < 0:
		return rule.Kind == Avoid
	case rule.Kind == Avoid:
		return counted.in(domain) == 0
	case rule.Kind == Follow:
		return counted.in(domain) > 0 || rule.MayLead && s.hasNoneToFollow(set)
	}
	skew := counted.in(domain)
	if s.Sets[set].raises(rule.Counter) {
		skew++
	}
	if int64(counted.domains) >= rule.MinDomains {
		skew -= counted.lowest()
	}
	return skew <= rule.MaxSkew
}

func (s *state) hasNoneToFollow(set int) bool {
	return !slices.ContainsFunc(s.Sets[set].Rules, func(rule Rule) bool {
		return rule.Kind == Follow && s.tallies[rule.Counter].total > 0
	})
}

// wouldFail reports whether a pod that is bound to the node now would not work.
func (s *state) wouldFail(set, node int) bool {
	pods := &s.Sets[set]
	if request := pods.binsOn(node); pods.Access[node] == Fails || request != nil && !s.binsServe(request, node) {
		return true
	}
	return slices.ContainsFunc(pods.Rules, func(rule Rule) bool { return s.parts(rule, node) })
}

// parts reports whether a pod on the node would be apart from those that it has to join.
func (s *state) parts(rule Rule, node int) bool {
	domain, counted := s.Counters[rule.Counter].Domain[node], &s.tallies[rule.Counter]
	return rule.Kind == Join && (domain < 0 || counted.total > 0 && counted.in(domain) == 0)
}

// works reports whether a pod can be bound to the node now, and would work there.
func (s *state) works(set, node int) bool { return s.allows(set, node) && !s.wouldFail(set, node) }

// place makes a move that is allowed, into the fullest bins that serve.
func (s *state) place(set, node int) {
	s.placeIn(set, node, s.firstBins(set, node))
}

func (s *state) placeIn(set, node int, bins []int) {
	move := Move{Set: set, Node: node, bins: bins, Fails: s.wouldFail(set, node)}
	s.moves = append(s.moves, move)
	s.apply(move, 1)
}

// rewind takes back all but the first moves.
func (s *state) rewind(kept int) {
	for _, move := range slices.Backward(s.moves[kept:]) {
		s.apply(move, -1)
	}
	s.moves = s.moves[:kept]
}

func (s *state) apply(move Move, times int64) {
	pods := &s.Sets[move.Set]
	addTimes(s.free[move.Node], pods.Request, -times)
	for _, bin := range move.bins {
		addTimes(s.bins[move.Node][bin], pods.Bins[move.Node].Takes[bin], -times)
	}
	for _, counter := range pods.Raises {
		if domain := s.Counters[counter].Domain[move.Node]; domain >= 0 {
			s.tallies[counter].add(domain, times)
		}
	}
	if move.Fails {
		s.failures += int(times)
	}
	s.left[move.Set] -= times
	s.remaining -= times
}

// slots is the most pods of a set that a node can still take, whatever is placed elsewhere.
func (s *state) slots(set, node int) int64 {
	pods := &s.Sets[set]
	if !s.hasRoom(set, node) {
		return 0
	}
	// One more than the problem has shows that there is room to spare, and keeps sums small.
	count := min(copies(s.free[node], pods.Request), s.remaining+1)
	for _, rule := range pods.Rules {
		domain := s.Counters[rule.Counter].Domain[node]
		switch {
		case rule.Kind != Avoid && rule.Kind != Join && domain < 0, rule.Kind == Avoid && !s.passes(set, rule, node):
			return 0
		case rule.Kind == Avoid && domain >= 0 && pods.raises(rule.Counter):
			count = 1
		}
	}
	if request := pods.binsOn(node); request != nil && !request.Unseen {
		count = min(count, s.mostInBins(request, node))
	}
	return count
}

// usefulSlots is slots, for pods that work.
func (s *state) usefulSlots(set, node int) int64 {
	pods := &s.Sets[set]
	if pods.Access[node] != Open || slices.ContainsFunc(pods.Rules, func(rule Rule) bool { return s.parts(rule, node) }) {
		return 0
	}
	if request := pods.binsOn(node); request != nil {
		return min(s.slots(set, node), s.mostInBins(request, node))
	}
	return s.slots(set, node)
}

// byNode gives a count for each node.
func (s *state) byNode(set int, count func(set, node int) int64) []int64 {
	counts := make([]int64, len(s.Nodes))
	for node := range counts {
		counts[node] = count(set, node)
	}
	return counts
}

func sum(counts []int64) (total int64) {
	for _, count := range counts {
		total += count
	}
	return total
}

// sumByDomain leaves out the nodes that are in no domain.
func sumByDomain(topology *Topology, byNode []int64) []int64 {
	sums := make([]int64, topology.Domains)
	for node, domain := range topology.Domain {
		if domain >= 0 {
			sums[domain] += byNode[node]
		}
	}
	return sums
}

func indexes(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}
