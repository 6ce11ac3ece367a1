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
	// counted has the constraint that each counter is for.
	counted []Constraint
	// unchecked are about the problem as a whole.
	unchecked []reason.Cause
}

// plenty stands for a resource that the problem does not count on a node.
const plenty = spec.MaxAmount

func (c *Cluster) newLayout(shares []share, scenario Scenario, newNodes Nodes) *layout {
	l := &layout{cluster: c, scenario: scenario}
	l.nodes = append(c.Where(func(node int) bool { return c.Nodes[node].Pool == nil }), newNodes...)
	l.Nodes = make([]search.Node, len(l.nodes))
	l.addSets(shares)
	l.addResources()
	return l
}

// addSets puts together the shares that no node and no constraint can tell apart.
func (l *layout) addSets(shares []share) {
	constraints := l.addConstraints(shares)
	type likeness struct {
		on      *OnEachNode
		filters *NodeFilter
		rules   string
		// assigned is set for pods whose nodes their queue chooses, job by job.
		assigned *member
	}
	index := map[likeness]int{}
	for i, s := range shares {
		key := likeness{on: s.on}
		if len(s.filters) > 0 {
			key.filters = &s.filters[0]
		}
		if s.levels != nil {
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
	access := make([]search.Access, len(l.nodes))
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

// owned is the resources of a set that an allocator owns on some node.
func (l *layout) owned(set int, owner Allocator) ResourceRequests {
	return l.shares[set][0].on.Resources.Where(func(r *ResourceRequest) bool { return slices.Contains(r.Owners(), owner) })
}

// addAllocator lets an allocator's own count stand for the keys that it owns. Pods of several sizes need its bins.
func (l *layout) addAllocator(owner Allocator) {
	var users []int
	sizes := map[string]bool{}
	for set := range l.Sets {
		if owned := l.owned(set, owner); owned != nil {
			size := spec.Amounts{}
			for _, resource := range owned {
				size[resource.Key] = resource.Amount
			}
			users = append(users, set)
			sizes[fmt.Sprint(size, l.shares[set][0].Annotations)] = true
		}
	}
	divided := make([]bool, len(l.nodes))
	if divider, ok := owner.(Divider); ok {
		for i := range l.nodes {
			divided[i] = l.divide(divider, owner, users, i, len(sizes) > 1)
		}
	}
	if len(sizes) > 1 {
		for _, set := range users {
			l.addCount(owner, []int{set}, divided)
		}
		l.checkUndivided(owner, users, divided)
	} else if users != nil {
		l.addCount(owner, users, divided)
	}
}

// divide reports whether a node's bins were given to all the sets that may use them.
// Pods of one size need them only where the scheduler does not see them.
func (l *layout) divide(divider Divider, owner Allocator, users []int, i int, isMixed bool) bool {
	node := &l.cluster.Nodes[l.nodes[i]]
	requests := map[int]*search.BinRequest{}
	for _, set := range users {
		if l.Sets[set].Access[i] == search.Open &&
			slices.ContainsFunc(l.owned(set, owner), func(r ResourceRequest) bool { return r.owners[l.nodes[i]] == owner }) {
			requests[set] = divider.BinRequest(node, l.shares[set][0].Pod)
			if requests[set] == nil || !isMixed && !requests[set].Unseen {
				return false
			}
		}
	}
	if len(requests) == 0 || l.Nodes[i].Bins != nil {
		return false
	}
	l.Nodes[i].Bins = divider.Bins(node, l.scenario.onNodes())
	if l.Nodes[i].Bins == nil {
		return false
	}
	for set, request := range requests {
		if l.Sets[set].Bins == nil {
			l.Sets[set].Bins = make([]*search.BinRequest, len(l.nodes))
		}
		l.Sets[set].Bins[i] = request
	}
	return true
}

// addCount gives sets of one size a resource of which each pod takes 1, and each node has what the allocator counts there.
func (l *layout) addCount(owner Allocator, sets []int, divided []bool) {
	pods := slices.Repeat([]int64{plenty}, len(l.nodes))
	for _, set := range sets {
		for _, resource := range l.owned(set, owner) {
			r := slices.Index(l.keys, resource.Key)
			for i, node := range l.nodes {
				if resource.Owner(node) != owner || l.Sets[set].Access[i] != search.Open {
					continue
				}
				if !resource.Supply[node].Exists() {
					l.Nodes[i].Free[r] = plenty
				}
				if !divided[i] {
					pods[i] = min(pods[i], resource.PodsThatFit(node, l.scenario.onNodes()))
				}
			}
		}
	}
	if slices.ContainsFunc(pods, func(count int64) bool { return count < plenty }) {
		l.keys = append(l.keys, l.owned(sets[0], owner)[0].Key)
		for i := range l.Nodes {
			l.Nodes[i].Free = append(l.Nodes[i].Free, pods[i])
		}
		for _, set := range sets {
			l.request(set, len(l.keys)-1, 1)
		}
	}
}

// checkUndivided names a node where an allocator counts for several sizes, each on its own.
func (l *layout) checkUndivided(owner Allocator, users []int, divided []bool) {
	for i, node := range l.nodes {
		var keys []string
		for _, set := range users {
			owned := l.owned(set, owner)
			if !divided[i] && l.Sets[set].Access[i] == search.Open &&
				slices.ContainsFunc(owned, func(r ResourceRequest) bool { return r.Owner(node) == owner }) {
				keys = append(keys, owned[0].Key)
			}
		}
		if len(keys) > 1 {
			l.unchecked = append(l.unchecked, reason.CardsOfTwoSizes{Key: keys[0]})
			return
		}
	}
}

// isCount reports whether a resource is one that addCount made.
func (l *layout) isCount(resource int) bool { return slices.Index(l.keys, l.keys[resource]) < resource }
