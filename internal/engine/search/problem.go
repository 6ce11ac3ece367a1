// Package search says whether some pods can all be placed on some nodes, and whether they always are.
//
// A run places the pods one at a time, in any order, each on any node that allows it at that moment, until none can be
// placed. A run is complete if it places every pod where the pod works, and is a dead end otherwise. The package knows
// only numbers: package fit turns pods and nodes into a Problem.
package search

import (
	"math"
	"slices"
)

// Problem is pods to place, and the nodes as they are before the first is placed.
type Problem struct {
	Nodes    []Node
	Sets     []Set
	Counters []Counter
}

// Node is the room on one node.
type Node struct {
	// Free has an amount of each resource of the problem.
	Free []int64
	// Bins has the room in each part of the node that is handed out on its own, such as a shared card or a NUMA zone.
	Bins [][]int64
}

// Set is pods that are alike.
type Set struct {
	Count int64
	// Request is in the order of Node.Free.
	Request []int64
	// Access is by node. Sets that share the slice are proven safe together.
	Access []Access
	// Bins is by node. It is nil, or has nil, where the pod takes nothing from a bin.
	Bins []*BinRequest
	// Raises lists the counters that count these pods.
	Raises []int
	Rules  []Rule
}

// Access is what a node does with a pod, whatever else is placed.
type Access uint8

// The zero Access is Barred.
const (
	// Barred keeps the pod off.
	Barred Access = iota
	// Open takes the pod where there is room.
	Open
	// Fails takes it too, and the pod then does not work.
	Fails
)

// BinRequest is what a pod takes from each of some different bins of a node.
type BinRequest struct {
	Count int
	// Takes is by bin. It has nil for a bin that cannot serve the pod.
	Takes [][]int64
	// Needs is room that must be left in the bin, even where the pod takes none of it. It may be nil.
	Needs []int64
	// Unseen is set where the scheduler does not look at the bins. It binds the pod, which fails if they lack room.
	Unseen bool
}

// Topology divides the nodes into domains.
type Topology struct {
	// Domain is by node. It is negative for a node that is in none.
	Domain  []int32
	Domains int
	// PerNode is set where no domain has two nodes.
	PerNode bool
}

// Counter counts some kind of pod in each domain of a topology.
type Counter struct {
	*Topology
	// Base has the pods that are there before the run, for the domains that have any.
	Base map[int32]int64
}

// Rule ties a pod to what a counter shows.
type Rule struct {
	Kind    RuleKind
	Counter int
	// MayLead lets a pod under Follow be the first, while all its Follow counters are empty.
	MayLead bool
	// MaxSkew and MinDomains are those of Spread.
	MaxSkew, MinDomains int64
}

// RuleKind is how a Rule reads its counter.
type RuleKind uint8

// The kinds of rule.
const (
	// Avoid allows only the domains where the count is 0, and the nodes that are in none.
	Avoid RuleKind = iota
	// Follow allows only the domains where it is not.
	Follow
	// Spread allows only the domains that stay within MaxSkew of the emptiest.
	Spread
	// Join allows any node, but the pod fails unless all that is counted is in its own domain.
	// The sets that have the rule are exactly those that raise its counter.
	Join
)

// Move places one pod.
type Move struct {
	Set, Node int
	bins      []int
	// Fails is set where the pod is bound and does not work.
	Fails bool
}

func (s *Set) raises(counter int) bool { return slices.Contains(s.Raises, counter) }

func (s *Set) has(kinds ...RuleKind) bool {
	return slices.ContainsFunc(s.Rules, func(rule Rule) bool { return slices.Contains(kinds, rule.Kind) })
}

func (s *Set) binsOn(node int) *BinRequest {
	if s.Bins == nil {
		return nil
	}
	return s.Bins[node]
}

// repels reports whether a pod of other shuts the pods of set out of its domain, and how widely.
func (p *Problem) repels(other, set int) (onNode bool, wider []*Topology) {
	for _, rule := range p.Sets[set].Rules {
		if rule.Kind != Avoid || !p.Sets[other].raises(rule.Counter) {
			continue
		}
		if topology := p.Counters[rule.Counter].Topology; topology.PerNode {
			onNode = true
		} else if !slices.Contains(wider, topology) {
			wider = append(wider, topology)
		}
	}
	return onNode, wider
}

// repelsOn reports whether a pod of other on a node shuts the pods of set out of that node.
func (p *Problem) repelsOn(other, set, node int) bool {
	return slices.ContainsFunc(p.Sets[set].Rules, func(rule Rule) bool {
		return rule.Kind == Avoid && p.Counters[rule.Counter].Domain[node] >= 0 && p.Sets[other].raises(rule.Counter)
	})
}

// copies is how many times a request goes into some room. It is the most that an int64 holds for a request of nothing.
func copies(room, request []int64) int64 {
	count := int64(math.MaxInt64)
	for r, amount := range request {
		if amount > 0 {
			count = min(count, max(room[r], 0)/amount)
		}
	}
	return count
}

func addTimes(room, request []int64, times int64) {
	for r, amount := range request {
		room[r] += times * amount
	}
}

// Bind places one pod of a set before any run, whether or not the node has room.
func (p *Problem) Bind(set, node int) {
	pods := &p.Sets[set]
	if request := pods.binsOn(node); request != nil {
		alone := &state{Problem: p, bins: make([][][]int64, len(p.Nodes)), remaining: 1}
		alone.bins[node] = p.Nodes[node].Bins
		for _, bin := range alone.firstBins(set, node) {
			addTimes(p.Nodes[node].Bins[bin], request.Takes[bin], -1)
		}
	}
	addTimes(p.Nodes[node].Free, pods.Request, -1)
	for _, counter := range pods.Raises {
		if domain := p.Counters[counter].Domain[node]; domain >= 0 {
			p.Counters[counter].Base[domain]++
		}
	}
	pods.Count--
}
