package search

import (
	"math"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Shortage proves by counting that no run is complete.
type Shortage struct {
	Sets []int
	// Resource is the one whose sum is short. It is negative where one set has too few places.
	Resource int
	// Asked and Room are amounts of the resource, or else numbers of pods.
	Asked, Room int64
	// Nodes is how many the sets can use.
	Nodes int
}

// FindShortage is nil where counting proves nothing.
func FindShortage(p *Problem) *Shortage { return newState(p, DefaultSteps).findShortage() }

func (s *state) findShortage() *Shortage {
	if len(s.Sets) == 0 {
		return nil
	}
	reach := make([]nodeSet, len(s.Sets))
	for set, pods := range s.Sets {
		if s.isSpent() {
			return nil
		}
		slots := s.byNode(set, s.usefulSlots)
		reach[set] = nodeSetOf(slots)
		if most := s.mostOf(set, slots); most < pods.Count {
			return &Shortage{Sets: []int{set}, Resource: -1, Asked: pods.Count, Room: most, Nodes: reach[set].size()}
		}
	}
	// The sets that can use only some nodes have to fit on those. All the nodes together come first, as the plainest cause.
	regions := []nodeSet{nodeSetOf(make([]int64, len(s.Nodes)))}
	for _, nodes := range reach {
		regions[0].include(nodes)
		if !slices.ContainsFunc(regions[1:], nodes.equals) {
			regions = append(regions, nodes)
		}
	}
	for _, region := range regions {
		s.steps -= int64(len(s.Sets)*len(region) + len(s.Nodes))
		if s.isSpent() {
			return nil
		}
		inside := slices.DeleteFunc(indexes(len(s.Sets)), func(set int) bool { return !region.contains(reach[set]) })
		if short := s.findShortSum(inside, region); short != nil {
			return short
		}
	}
	return nil
}

func (s *state) findShortSum(sets []int, region nodeSet) *Shortage {
	for r := range s.Sets[sets[0]].Request {
		short := Shortage{Resource: r, Nodes: region.size()}
		for _, set := range sets {
			if amount := s.Sets[set].Request[r]; amount > 0 {
				short.Sets = append(short.Sets, set)
				short.Asked = spec.Add(short.Asked, spec.Times(amount, s.Sets[set].Count))
			}
		}
		for node := range s.Nodes {
			if region.has(node) {
				short.Room = spec.Add(short.Room, min(max(s.free[node][r], 0), spec.MaxAmount))
			}
		}
		if short.Asked > short.Room {
			return &short
		}
	}
	return nil
}

// mostOf bounds the pods of a set that any run places, given the most that each node takes.
func (s *state) mostOf(set int, slots []int64) int64 {
	pods, most := &s.Sets[set], sum(slots)
	for _, rule := range pods.Rules {
		counter := s.Counters[rule.Counter]
		inDomain := sumByDomain(counter.Topology, slots)
		switch {
		case rule.Kind == Avoid && pods.raises(rule.Counter):
			most = min(most, sum(slots)-sum(inDomain)+countAbove(inDomain, 0))
		case rule.Kind == Follow, rule.Kind == Join:
			most = min(most, s.mostTogether(set, rule, inDomain))
		case rule.Kind == Spread && pods.raises(rule.Counter) && s.raisedByOthers(set, rule.Counter) == 0:
			most = min(most, s.mostSpread(rule, inDomain, 0))
		}
	}
	return most
}

func countAbove(counts []int64, least int64) (found int64) {
	for _, count := range counts {
		if count > least {
			found++
		}
	}
	return found
}

// raisedByOthers is the number of pods of other sets that a counter counts.
func (s *state) raisedByOthers(set, counter int) int64 {
	if s.Sets[set].raises(counter) {
		return s.raisers[counter] - s.Sets[set].Count
	}
	return s.raisers[counter]
}

// mostTogether bounds the pods that can be in the domains that a counter has, or comes to have, a pod in.
func (s *state) mostTogether(set int, rule Rule, inDomain []int64) (most int64) {
	counted := &s.tallies[rule.Counter]
	// Each pod that is counted may open one more domain, unless it keeps to the same counter itself.
	s.steps -= int64(len(s.Sets))
	var opened int64
	for other, pods := range s.Sets {
		keepsTo := slices.ContainsFunc(pods.Rules, func(own Rule) bool {
			return own.Kind == rule.Kind && own.Counter == rule.Counter
		})
		if other != set && pods.raises(rule.Counter) && !keepsTo {
			opened += pods.Count
		}
	}
	if counted.total == 0 && (rule.Kind == Join || s.hasLeader(rule.Counter)) {
		opened++
	}
	var closed []int64
	for domain, slots := range inDomain {
		if counted.in(int32(domain)) > 0 {
			most += slots
		} else {
			closed = append(closed, slots)
		}
	}
	slices.Sort(closed)
	return most + sum(closed[len(closed)-int(min(opened, int64(len(closed)))):])
}

func (s *state) hasLeader(counter int) bool {
	return slices.ContainsFunc(s.Sets, func(pods Set) bool {
		return slices.ContainsFunc(pods.Rules, func(rule Rule) bool { return rule.Counter == counter && rule.MayLead })
	})
}

// mostSpread is the number of pods that are placed once the domain that fills first is full, had it that many fewer slots.
func (s *state) mostSpread(rule Rule, inDomain []int64, fewer int64) (most int64) {
	counted := &s.tallies[rule.Counter]
	lowest := int64(0)
	if counted.domains > 0 && int64(counted.domains) >= rule.MinDomains {
		lowest = math.MaxInt64
		for domain, slots := range inDomain {
			lowest = min(lowest, counted.in(int32(domain))+max(slots-fewer, 0))
		}
	}
	for domain, slots := range inDomain {
		most += max(min(slots, lowest+rule.MaxSkew-counted.in(int32(domain))), 0)
	}
	return most
}
