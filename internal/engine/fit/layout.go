package fit

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// member is one pod set of a question, as the rules have left it.
type member struct {
	*Pod
	on *OnEachNode
	// job is an index into the question's jobs.
	job int
}

// share is the pods of a member that take one route.
type share struct {
	*member
	filters []NodeFilter
	count   int64
	// levels is the topology within which their queue chooses their nodes, if it does.
	levels []string
}

// layout is some shares on the nodes of one scenario, as a problem for package search.
type layout struct {
	search.Problem
	cluster  *Cluster
	scenario Scenario
	// nodes has the cluster's index of each of the problem's nodes. A pool is there once for each new node.
	nodes Nodes
	// keys names each resource. An allocator that counts one size of pod has a resource of its own, named after its key.
	keys []string
	// shares has those that make up each set, and constraints the constraint behind each of its rules.
	shares      [][]share
	constraints [][]Constraint
	// bound has the pods that were put on their nodes before the run.
	bound []search.Move
	// accesses has those that depend on nothing but a pod's filters.
	accesses map[*NodeFilter][]search.Access
	// counted has the constraint that each counter is for.
	counted []Constraint
	// unchecked are about the problem as a whole.
	unchecked []reason.Cause
}

// plenty stands for a resource that the problem does not count on a node.
const plenty = spec.MaxAmount

func (c *Cluster) newLayout(shares []share, scenario Scenario, newNodes Nodes) *layout {
	l := &layout{cluster: c, scenario: scenario, accesses: map[*NodeFilter][]search.Access{}}
	l.nodes = append(c.Where(func(node int) bool { return c.Nodes[node].Pool == nil }), newNodes...)
	l.Nodes = make([]search.Node, len(l.nodes))
	l.addSets(shares)
	l.addResources()
	for set, alike := range l.shares {
		for _, node := range l.boundNodes(alike[0]) {
			l.Bind(set, node)
			l.bound = append(l.bound, search.Move{Set: set, Node: node})
		}
	}
	return l
}

// boundNodes has the node of each pod that is on one already. The problem has the nodes that exist where the cluster has them.
func (l *layout) boundNodes(s share) (nodes []int) {
	for _, name := range s.Set.BoundTo[:min(int64(len(s.Set.BoundTo)), s.count)] {
		if node, isThere := l.cluster.IndexOf(name); isThere {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// addSets puts together the shares that no node and no constraint can tell apart.
func (l *layout) addSets(shares []share) {
	constraints := l.addConstraints(shares)
	type likeness struct {
		on      *OnEachNode
		filters *NodeFilter
		rules   string
		// assigned is set for pods that have their nodes, or whose queue chooses those job by job.
		assigned *member
	}
	index := map[likeness]int{}
	for i, s := range shares {
		key := likeness{on: s.on}
		if len(s.filters) > 0 {
			key.filters = &s.filters[0]
		}
		if s.levels != nil || s.Set.BoundTo != nil {
			key.assigned = s.member
		}
		if len(l.Counters) > 0 {
			key.rules = fmt.Sprint(constraints[i].raises, constraints[i].rules)
		}
		if _, known := index[key]; !known {
			index[key] = len(l.Sets)
			l.Sets = append(l.Sets, search.Set{Access: l.accessOf(s), Raises: constraints[i].raises, Rules: constraints[i].rules})
			l.shares = append(l.shares, nil)
			l.constraints = append(l.constraints, constraints[i].constraints)
		}
		l.Sets[index[key]].Count += s.count
		l.shares[index[key]] = append(l.shares[index[key]], s)
	}
}

func (l *layout) accessOf(s share) []search.Access {
	isShared := len(s.filters) > 0 && !s.on.Resources.HasOwners() && s.Set.BoundTo == nil
	if isShared && l.accesses[&s.filters[0]] != nil {
		return l.accesses[&s.filters[0]]
	}
	access := make([]search.Access, len(l.nodes))
	if isShared {
		l.accesses[&s.filters[0]] = access
	}
	for i, node := range l.nodes {
		filter, resources := &s.filters[node], s.on.Resources
		switch {
		case filter.Misleads():
			access[i] = search.Fails
		case !filter.Eligible(), !filter.Usable() && l.scenario != IfHealthy, l.scenario.isSure() && s.on.isUnverified(node):
		case resources.any(node, func(a Allocation) bool { return a.FailsAfterBinding }):
			access[i] = search.Fails
		case !resources.Refused(node):
			access[i] = search.Open
		}
	}
	for _, node := range l.boundNodes(s) {
		access[node] = search.Open
	}
	return access
}

// addResources gives each node what it has of every key that a set asks for.
func (l *layout) addResources() {
	for set := range l.Sets {
		for _, resource := range l.shares[set][0].on.Resources {
			if !slices.Contains(l.keys, resource.Key) {
				l.addResource(resource.Key, func(node int) int64 {
					if l.cluster.Nodes[node].Pool != nil && !l.scenario.isSure() {
						return resource.RoomIfHealthy(node)
					}
					return resource.On(node, l.scenario.onNodes())
				})
			}
			l.request(set, slices.Index(l.keys, resource.Key), resource.Amount)
		}
	}
	for _, owner := range l.cluster.rules.Allocators {
		l.addAllocator(owner)
	}
	for set := range l.Sets {
		l.request(set, len(l.keys)-1, 0)
	}
}

func (l *layout) addResource(key string, on func(node int) int64) {
	l.keys = append(l.keys, key)
	for i, node := range l.nodes {
		l.Nodes[i].Free = append(l.Nodes[i].Free, on(node))
	}
}

func (l *layout) request(set, resource int, amount int64) {
	request := &l.Sets[set].Request
	*request = append(*request, make([]int64, len(l.keys)-len(*request))...)
	(*request)[resource] += amount
}
