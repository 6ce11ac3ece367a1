package search

import (
	"cmp"
	"math"
	"slices"
)

// blocker looks for a dead end. A set is safe once it is proven that every run gives all its pods a node where they work.
type blocker struct {
	*state
	isSafe []bool
	// only is the set that a dead end has to leave, or anySet.
	only int
}

const anySet = -1

func newBlocker(p *Problem, steps int64) *blocker {
	b := &blocker{state: newState(p, steps), isSafe: make([]bool, len(p.Sets)), only: anySet}
	for set, pods := range p.Sets {
		b.isSafe[set] = pods.Count == 0
	}
	return b
}

// isShort reports whether a pod that matters has no node yet.
func (b *blocker) isShort() bool {
	return b.only == anySet && b.remaining > 0 || b.only != anySet && b.left[b.only] > 0
}

// hasFailed reports whether one is on a node where it does not work.
func (b *blocker) hasFailed() bool {
	return b.failures > 0 && (b.only == anySet || b.fails(b.only))
}

func (b *blocker) fails(set int) bool {
	return b.failures > 0 && slices.ContainsFunc(b.moves, func(move Move) bool { return move.Fails && move.Set == set })
}

// hasLeft is for the end of a dead end. One that ends at a failing pod may still have room for the others.
func (b *blocker) hasLeft(set int) bool { return b.fails(set) || b.failures == 0 && b.left[set] > 0 }

// targets lists the sets that are not known to be safe, the one with the fewest slots to spare first.
func (b *blocker) targets() []int {
	if b.only != anySet {
		return []int{b.only}
	}
	targets := slices.DeleteFunc(indexes(len(b.Sets)), func(set int) bool { return b.isSafe[set] })
	spare := make([]int64, len(b.Sets))
	for _, set := range targets[:min(len(targets), mostSetsInPatterns)] {
		spare[set] = sum(b.byNode(set, b.slots)) - b.Sets[set].Count
	}
	slices.SortStableFunc(targets[:min(len(targets), mostSetsInPatterns)], func(x, y int) int { return cmp.Compare(spare[x], spare[y]) })
	return targets
}

// prove marks the sets that holds shows to be safe. It goes round, since a set that follows another is safe only after it.
func (b *blocker) prove(holds func(region) bool) Proof {
	for gained := true; gained && !b.isSpent(); {
		gained = false
		for set := range b.Sets {
			if !b.isSafe[set] && !b.isSpent() && b.isSafeBy(set, holds) {
				b.isSafe[set], gained = true, true
			}
		}
	}
	if b.only != anySet && b.isSafe[b.only] || !slices.Contains(b.isSafe, false) {
		return None
	}
	return Unknown
}

func (b *blocker) proveByBounds() Proof {
	b.proveByVolume()
	return b.proveByCounting()
}

// proveByCounting rests on this: a pod of another set takes at most a known number of the target's slots, wherever it goes.
// So a region whose slots exceed that damage by the target's pods has one for each of them in every run.
func (b *blocker) proveByCounting() Proof {
	return b.prove(func(r region) bool { return sum(r.slots)-b.damageIn(r) >= b.Sets[r.target].Count })
}

// region is the nodes that the pods of a set are sure to have open to them, but for what other pods do.
type region struct {
	target int
	// slots is by node, and 0 outside the region.
	slots []int64
	// harmless is by set. It marks those that cannot be placed in the region once the target has a pod there.
	harmless []bool
}

// isSafeBy reduces a set's rules to regions. holds must be true only where the other pods cannot leave too few slots in one.
func (b *blocker) isSafeBy(set int, holds func(region) bool) bool {
	pods := &b.Sets[set]
	whole := region{target: set, slots: b.byNode(set, b.sureSlots), harmless: make([]bool, len(b.Sets))}
	if b.mayFail(set) {
		return false
	}
	_, apart := b.repels(set, set)
	follows, spreads := b.rulesOf(set, Follow), b.rulesOf(set, Spread)
	switch {
	case len(apart)+min(len(follows), 1)+len(spreads) > 1:
		return false
	case apart != nil:
		return b.keepsDomains(whole, apart[0], pods.Count, b.damageIn(whole))
	case spreads != nil:
		return b.isSafeSpread(whole, spreads[0])
	case follows != nil:
		return b.isSafeFollowing(whole, follows, holds)
	}
	return holds(whole)
}

func (b *blocker) rulesOf(set int, kind RuleKind) (rules []Rule) {
	for _, rule := range b.Sets[set].Rules {
		if rule.Kind == kind {
			rules = append(rules, rule)
		}
	}
	return rules
}

// sureSlots is slots, whichever bins the pods are given.
func (s *state) sureSlots(set, node int) int64 {
	slots := s.slots(set, node)
	if request := s.Sets[set].binsOn(node); request != nil && !request.Unseen && slots > 0 {
		sure, _ := s.surelyInBins(request, node)
		return min(slots, sure)
	}
	return slots
}

// mayFail reports whether some run may bind a pod of the set where it does not work.
func (b *blocker) mayFail(set int) bool {
	for node := range b.Nodes {
		if b.slots(set, node) == 0 {
			continue
		}
		if b.wouldFail(set, node) {
			return true
		}
		if request := b.Sets[set].binsOn(node); request != nil && request.Unseen && b.mayEmptyBinsFirst(set, node) {
			return true
		}
	}
	return slices.ContainsFunc(b.rulesOf(set, Join), func(rule Rule) bool { return b.mayPart(set, rule) })
}

// mayEmptyBinsFirst reports whether a node may still look free to the scheduler when its bins serve the pod no more.
func (b *blocker) mayEmptyBinsFirst(set, node int) bool {
	sure, inOneBin := b.surelyInBins(b.Sets[set].Bins[node], node)
	for other, pods := range b.Sets {
		if request := pods.binsOn(node); other != set && request != nil {
			sure -= min(pods.Count, b.slots(other, node)) * int64(request.Count) * inOneBin
		}
	}
	return sure < min(b.Sets[set].Count, b.slots(set, node))
}

// mayPart reports whether the pods that a Join counts can be in two domains.
func (b *blocker) mayPart(set int, rule Rule) bool {
	if b.Sets[set].Count+b.raisedByOthers(set, rule.Counter) < 2 {
		return false
	}
	counter, first := b.Counters[rule.Counter], int32(-1)
	for other := range b.Sets {
		for node := 0; node < len(b.Nodes) && b.Sets[other].raises(rule.Counter); node++ {
			if b.slots(other, node) == 0 {
				continue
			}
			if first >= 0 && first != counter.Domain[node] {
				return true
			}
			first = counter.Domain[node]
		}
	}
	return false
}

// damageIn bounds the slots that all other pods together can take from a region.
func (b *blocker) damageIn(r region) (damage int64) {
	b.steps -= int64(len(b.Sets))
	var mostSlots int64
	for _, slots := range r.slots {
		mostSlots = max(mostSlots, slots)
	}
	for other, pods := range b.Sets {
		if other == r.target || r.harmless[other] || pods.Count == 0 {
			continue
		}
		// Without bins, a pod does the same damage on every node, so the first that shows it ends the search.
		worst, limit := int64(0), mostSlots
		if b.Sets[r.target].Bins == nil && mostSlots > 0 {
			limit = min(limit, b.damageOn(other, r.target, 0))
		}
		for node := 0; node < len(r.slots) && worst < limit; node++ {
			if r.slots[node] > worst && b.hasRoom(other, node) {
				worst = max(worst, min(r.slots[node], b.damageOn(other, r.target, node)))
			}
		}
		damage += worst * pods.Count
		_, wider := b.repels(other, r.target)
		for _, topology := range wider {
			inDomain := sumByDomain(topology, r.slots)
			slices.Sort(inDomain)
			damage += sum(inDomain[len(inDomain)-int(min(b.domainsOf(other, topology), int64(len(inDomain)))):])
		}
	}
	return damage
}

// damageOn bounds the slots of the target that one pod takes on its own node.
func (b *blocker) damageOn(other, target, node int) (damage int64) {
	if onNode, _ := b.repels(other, target); onNode {
		return math.MaxInt64
	}
	for r, amount := range b.Sets[target].Request {
		if amount > 0 {
			damage = max(damage, (b.Sets[other].Request[r]+amount-1)/amount)
		}
	}
	own := b.Sets[target].binsOn(node)
	theirs := b.Sets[other].binsOn(node)
	if own != nil && !own.Unseen && theirs != nil {
		_, inOneBin := b.surelyInBins(own, node)
		damage = max(damage, int64(theirs.Count)*inOneBin)
	}
	return damage
}

// domainsOf bounds the domains that a set's pods can be in.
func (b *blocker) domainsOf(set int, topology *Topology) int64 {
	count := b.Sets[set].Count
	for _, rule := range b.rulesOf(set, Follow) {
		if b.Counters[rule.Counter].Topology == topology {
			count = min(count, b.mostTogether(set, rule, slices.Repeat([]int64{1}, topology.Domains)))
		}
	}
	return count
}

// keepsDomains reports whether so many domains still have a slot, after the worst that some damage can do.
func (b *blocker) keepsDomains(r region, topology *Topology, wanted, damage int64) bool {
	inDomain := sumByDomain(topology, r.slots)
	slices.Sort(inDomain)
	for i, slots := range inDomain {
		damage -= slots
		if damage < 0 {
			return int64(len(inDomain)-i) >= wanted
		}
	}
	return false
}

// isSafeSpread counts on this: a pod is stuck only once the emptiest domain is full, and every other is full or at the skew.
func (b *blocker) isSafeSpread(whole region, rule Rule) bool {
	pods := &b.Sets[whole.target]
	if !pods.raises(rule.Counter) || b.raisedByOthers(whole.target, rule.Counter) > 0 {
		return false
	}
	damage := b.damageIn(whole)
	inDomain := sumByDomain(b.Counters[rule.Counter].Topology, whole.slots)
	// Either figure is a lower bound: the damage comes off the total once, or off every domain.
	lessened := make([]int64, len(inDomain))
	for domain, slots := range inDomain {
		lessened[domain] = max(slots-damage, 0)
	}
	return max(b.mostSpread(rule, inDomain, damage)-damage, b.mostSpread(rule, lessened, 0)) >= pods.Count
}
