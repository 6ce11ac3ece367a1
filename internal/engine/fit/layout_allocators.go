package fit

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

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
	if users == nil {
		return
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
	} else {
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
