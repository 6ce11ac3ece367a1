package search

import (
	"slices"
)

// isSafeFollowing is for a set whose pods must share a domain with a counted pod.
//
// If such a pod runs already, its domains stay open, and it is enough that they hold the set. Otherwise the run opens the first.
// The set is then safe if some domain is sure to open, and if each domain that may be that one holds the whole set.
func (b *blocker) isSafeFollowing(whole region, follows []Rule, holds func(region) bool) bool {
	if len(follows) > 1 {
		return false
	}
	rule := follows[0]
	topology, counted := b.Counters[rule.Counter].Topology, &b.tallies[rule.Counter]
	if counted.total > 0 {
		return holds(b.within(whole, topology, func(domain int32) bool { return counted.in(domain) > 0 }))
	}
	mayOpen, willOpen := b.openings(whole.target, rule)
	taken := b.markKeptApart(whole, rule)
	damage := b.damageIn(whole)
	// With no safe pod to follow, the set's own first pod must find a domain that the sets which keep apart have not taken.
	canLead := rule.MayLead && b.keepsDomains(whole, topology, taken+1, damage)
	if !willOpen && !canLead {
		return false
	}
	for domain, slots := range sumByDomain(topology, whole.slots) {
		if !mayOpen[domain] || slots-damage >= b.Sets[whole.target].Count {
			continue
		}
		if b.isSpent() || !holds(b.within(whole, topology, func(other int32) bool { return int(other) == domain })) {
			return false
		}
	}
	return true
}

// within is the part of a region that is in some domains.
func (b *blocker) within(whole region, topology *Topology, keep func(domain int32) bool) region {
	b.steps -= int64(len(b.Nodes))
	part := region{whole.target, make([]int64, len(b.Nodes)), whole.harmless}
	for node, domain := range topology.Domain {
		if domain >= 0 && keep(domain) {
			part.slots[node] = whole.slots[node]
		}
	}
	return part
}

// openings has the domains that the first counted pod may go to. willOpen is set where a safe set is sure to put one in a domain.
func (b *blocker) openings(set int, rule Rule) (mayOpen []bool, willOpen bool) {
	topology := b.Counters[rule.Counter].Topology
	mayOpen = make([]bool, topology.Domains)
	for leader, pods := range b.Sets {
		if !pods.raises(rule.Counter) || pods.Count == 0 || leader == set && !rule.MayLead {
			continue
		}
		isAlwaysCounted := true
		for node, domain := range topology.Domain {
			switch {
			case b.slots(leader, node) == 0:
			case domain >= 0:
				mayOpen[domain] = true
			default:
				isAlwaysCounted = false
			}
		}
		willOpen = willOpen || b.isSafe[leader] && isAlwaysCounted
	}
	return mayOpen, willOpen
}

// markKeptApart marks as harmless the sets that never share the target's domain, and bounds the domains that they take.
func (b *blocker) markKeptApart(whole region, rule Rule) (taken int64) {
	for other := range b.Sets {
		if other != whole.target && !b.Sets[other].raises(rule.Counter) && b.keepApart(whole.target, other, rule) {
			whole.harmless[other] = true
			taken += b.domainsOf(other, b.Counters[rule.Counter].Topology)
		}
	}
	return taken
}

// keepApart reports whether other never shares a domain with any pod that set may follow, and repels set no further than that.
func (b *blocker) keepApart(set, other int, follow Rule) bool {
	topology := b.Counters[follow.Counter].Topology
	repelsThere := func(repelling, repelled int) bool {
		return slices.ContainsFunc(b.Sets[repelled].Rules, func(rule Rule) bool {
			return rule.Kind == Avoid && b.Counters[rule.Counter].Topology == topology && b.Sets[repelling].raises(rule.Counter)
		})
	}
	for leader := range b.Sets {
		if b.Sets[leader].raises(follow.Counter) && (!repelsThere(leader, other) || !repelsThere(other, leader)) {
			return false
		}
	}
	_, wider := b.repels(other, set)
	return !slices.ContainsFunc(wider, func(t *Topology) bool { return t != topology })
}
