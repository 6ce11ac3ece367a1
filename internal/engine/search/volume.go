package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// accessClass is the sets that share one Access.
type accessClass struct {
	sets   []int
	access []Access
	// open has the nodes that are not barred.
	open nodeSet
	// asked is the sum of all the pods' requests, and largest the most that one asks of each resource.
	asked, largest []int64
}

func (s *state) accessClasses() (classes []*accessClass) {
	byAccess := map[*Access]*accessClass{}
	for set, pods := range s.Sets {
		if len(pods.Access) == 0 {
			continue
		}
		class := byAccess[&pods.Access[0]]
		if class == nil {
			class = s.newAccessClass(pods)
			byAccess[&pods.Access[0]] = class
			classes = append(classes, class)
		}
		class.sets = append(class.sets, set)
		for r, amount := range pods.Request {
			class.asked[r] = spec.Add(class.asked[r], spec.Times(amount, pods.Count))
			class.largest[r] = max(class.largest[r], amount)
		}
	}
	return classes
}

func (s *state) newAccessClass(first Set) *accessClass {
	class := &accessClass{access: first.Access, open: make(nodeSet, len(s.Nodes)/64+1)}
	class.asked = make([]int64, len(first.Request))
	class.largest = make([]int64, len(first.Request))
	for node, access := range first.Access {
		if access != Barred {
			class.open.add(node)
		}
	}
	return class
}

// proveByVolume marks the sets that are safe because all the pods together are too small to fill their nodes.
// Its time does not grow with the product of sets and nodes, which is what a fleet needs.
//
// To leave a node too little of a resource, a run must spend there more than the node has beyond the pod's request. Give each
// resource any price. Closing a node then costs at least the cheapest such amount, and a run has only the price of all the
// requests to spend. If the nodes cost more than that, one stays open. Nodes that a rule can shut are closed for nothing.
func (b *blocker) proveByVolume() {
	classes := b.accessClasses()
	for _, class := range classes {
		if slices.Contains(class.access, Fails) || b.isSpent() {
			continue
		}
		bound := volumeBound{blocker: b, class: class, asked: make([]int64, len(class.asked)), known: map[string]closingCosts{}}
		for _, other := range classes {
			b.steps -= int64(len(class.open))
			if class.open.overlaps(other.open) {
				for r, amount := range other.asked {
					bound.asked[r] = spec.Add(bound.asked[r], amount)
				}
			}
		}
		// A node that is open to the largest request is open to each, so one sum mostly serves the whole class.
		for _, set := range class.sets {
			b.isSafe[set] = b.isSafe[set] || bound.keepsANode(set, class.largest) || bound.keepsANode(set, b.Sets[set].Request)
		}
	}
}

type volumeBound struct {
	*blocker
	class *accessClass
	// asked is the requests of all the pods that can use one of the class's nodes.
	asked []int64
	known map[string]closingCosts
}

// closingCosts has, for each domain, what closing its cheapest 1, 2, 3... nodes costs, beside what a run has to spend.
type closingCosts struct {
	byDomain [][]float64
	spending float64
}

// keepsANode reports whether every run has a node for the set, were that its request.
func (v volumeBound) keepsANode(set int, request []int64) bool {
	pods := &v.Sets[set]
	if pods.Bins != nil || pods.has(Follow, Join) || v.isSpent() {
		return false
	}
	var shut int
	var spreads []*Topology
	var wide *Topology
	for _, rule := range pods.Rules {
		counter := v.Counters[rule.Counter]
		if rule.Kind == Spread {
			spreads = append(spreads, counter.Topology)
		}
		switch {
		case counter.PerNode:
			// A node on which the counter has no pod passes either kind of rule.
			shut += len(counter.Base) + int(v.raisers[rule.Counter])
		case rule.Kind == Spread && wide == nil && int64(counter.Domains) >= max(rule.MinDomains, 1):
			// The emptiest domain always passes, so each must keep a node.
			wide = counter.Topology
		default:
			return false
		}
	}
	key := fmt.Sprint(request)
	for _, topology := range spreads {
		key += fmt.Sprintf(" %p", topology)
	}
	if _, isKnown := v.known[key]; !isKnown {
		v.known[key] = v.costsOf(request, spreads, wide)
	}
	costs := v.known[key]
	return !slices.ContainsFunc(costs.byDomain, func(sums []float64) bool {
		return len(sums) <= shut || sums[len(sums)-1-shut] <= costs.spending*(1+tolerance)
	})
}

// costsOf is for the nodes that hold the request, and are in a domain of each spread. With no wide topology, they are one domain.
func (v volumeBound) costsOf(request []int64, spreads []*Topology, wide *Topology) closingCosts {
	v.steps -= 2 * int64(len(v.Nodes))
	nodes := slices.DeleteFunc(indexes(len(v.Nodes)), func(node int) bool {
		isOutside := slices.ContainsFunc(spreads, func(topology *Topology) bool { return topology.Domain[node] < 0 })
		return isOutside || !v.class.open.has(node) || copies(v.free[node], request) == 0
	})
	// closing is 0 for a resource that the pods cannot use up on the node.
	closing := func(node, r int) float64 {
		if amount := v.free[node][r] - request[r] + 1; request[r] > 0 && amount <= v.asked[r] {
			return float64(amount)
		}
		return 0
	}
	// At these prices, an average node costs 1 to close by any resource.
	prices := make([]float64, len(request))
	costs := closingCosts{byDomain: make([][]float64, cmp.Or(wide, &Topology{Domains: 1}).Domains)}
	for r := range request {
		var total, count float64
		for _, node := range nodes {
			total += closing(node, r)
			count += min(closing(node, r), 1)
		}
		prices[r] = count / max(total, 1)
		costs.spending += float64(prices[r] * float64(v.asked[r]))
	}
	for _, node := range nodes {
		cheapest := math.Inf(1)
		for r, price := range prices {
			if amount := closing(node, r); amount > 0 {
				cheapest = min(cheapest, float64(price*amount))
			}
		}
		var domain int32
		if wide != nil {
			domain = wide.Domain[node]
		}
		costs.byDomain[domain] = append(costs.byDomain[domain], cheapest)
	}
	for _, sums := range costs.byDomain {
		slices.Sort(sums)
		for i := 1; i < len(sums); i++ {
			sums[i] += sums[i-1]
		}
	}
	return costs
}
