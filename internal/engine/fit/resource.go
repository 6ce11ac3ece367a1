package fit

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// ResourceRequest is one resource that a pod takes, overhead included, beside each node's supply of it.
type ResourceRequest struct {
	Key    string
	Amount int64
	Supply []Supply

	isDevice bool
	// Both are nil where no allocator owns the key.
	owners      []Allocator
	allocations []Allocation
	distinct    []Allocator
}

// newResourceRequest asks no allocator about a node that the pod does not select: counting there can be slow.
func (c *Cluster) newResourceRequest(key string, amount int64, pod *Pod, filters []NodeFilter) ResourceRequest {
	column := c.column(key)
	r := ResourceRequest{
		Key:      key,
		Amount:   amount,
		Supply:   column.supply,
		isDevice: spec.IsExtended(key),
		owners:   column.owners,
		distinct: column.distinct,
	}
	if r.owners != nil {
		r.allocations = make([]Allocation, len(r.owners))
	}
	for node, owner := range r.owners {
		if owner != nil && !filters[node].Unselected {
			r.allocations[node] = owner.Count(&c.Nodes[node], key, pod)
		}
	}
	return r
}

// Owners lists the allocators that own the resource on any node.
func (r *ResourceRequest) Owners() []Allocator { return r.distinct }

// Allocation is zero where allocatable gives the count.
func (r *ResourceRequest) Allocation(node int) Allocation {
	if r.Owner(node) == nil {
		return Allocation{}
	}
	return r.allocations[node]
}

// Refused reports whether the node's owner of the resource would serve no pod of this request, whatever is repaired.
func (r *ResourceRequest) Refused(node int) bool {
	return r.Owner(node) != nil && r.allocations[node].IfHealthy == 0
}

// Owner is the allocator that hands the resource out on a node, or nil where allocatable gives the count.
func (r *ResourceRequest) Owner(node int) Allocator {
	if r.owners == nil || r.allocations[node].ByAllocatable {
		return nil
	}
	return r.owners[node]
}

// Unverified reports whether the node's owner of the resource could not count it.
func (r *ResourceRequest) Unverified(node int) bool {
	return r.allocations != nil && r.allocations[node].Unverified
}

// Exists reports whether the node has the resource at all.
func (r *ResourceRequest) Exists(node int) bool {
	return r.Supply[node].Exists() || r.Owner(node) != nil
}

// Unhealthy is the number of the node's devices that its device plugin holds back.
func (r *ResourceRequest) Unhealthy(node int) int64 {
	if !r.isDevice {
		return 0
	}
	return max(r.Supply[node].Capacity-r.Supply[node].Allocatable, 0)
}

// RoomIfHealthy is the room that the node would have with all its devices healthy, and with all its margin.
func (r *ResourceRequest) RoomIfHealthy(node int) int64 {
	return r.Supply[node].Room + r.Unhealthy(node) + r.Supply[node].Margin
}

// PodsThatFit counts the pods that this resource alone allows on a node, in Empty, Now or IfHealthy.
func (r *ResourceRequest) PodsThatFit(node int, scenario Scenario) int64 {
	if r.Owner(node) == nil {
		return max(r.On(node, scenario), 0) / r.Amount
	}
	switch allocation := &r.allocations[node]; scenario {
	case Now:
		return allocation.Now
	case IfHealthy:
		return allocation.IfHealthy
	default:
		return allocation.Empty
	}
}

// ResourceRequests is all that a pod takes from a node.
type ResourceRequests []ResourceRequest

// PodsThatFit counts the pods that a node holds, in Empty, Now or IfHealthy, whatever its labels and taints.
func (all ResourceRequests) PodsThatFit(node int, scenario Scenario) int64 {
	count := Unbounded
	for i := range all {
		count = min(count, all[i].PodsThatFit(node, scenario))
	}
	return count
}

// Unverified reports whether any of the resources could not be counted on a node.
func (all ResourceRequests) Unverified(node int) bool {
	for i := range all {
		if all[i].Unverified(node) {
			return true
		}
	}
	return false
}

// Exist reports whether the node has every one of the resources.
func (all ResourceRequests) Exist(node int) bool {
	for i := range all {
		if !all[i].Exists(node) {
			return false
		}
	}
	return true
}

// Where lists those that keep accepts.
func (all ResourceRequests) Where(keep func(*ResourceRequest) bool) ResourceRequests {
	var kept ResourceRequests
	for i := range all {
		if keep(&all[i]) {
			kept = append(kept, all[i])
		}
	}
	return kept
}

// Refused reports whether an allocator would serve no pod on a node.
func (all ResourceRequests) Refused(node int) bool {
	return all.any(node, func(a Allocation) bool { return a.IfHealthy == 0 })
}

func (all ResourceRequests) any(node int, holds func(Allocation) bool) bool {
	for i := range all {
		if all[i].Owner(node) != nil && holds(all[i].allocations[node]) {
			return true
		}
	}
	return false
}

// On is what a node has of the resource in Empty, Now or IfHealthy.
func (r *ResourceRequest) On(node int, scenario Scenario) int64 {
	switch scenario {
	case Now:
		return r.Supply[node].Free
	case IfHealthy:
		return r.RoomIfHealthy(node)
	}
	return r.Supply[node].Room
}

// HasOwners reports whether an allocator hands out one of them on some node.
func (all ResourceRequests) HasOwners() bool {
	return slices.ContainsFunc(all, func(r ResourceRequest) bool { return r.owners != nil })
}

// Holds is PodsThatFit(node, scenario) > 0, with no division.
func (r *ResourceRequest) Holds(node int, scenario Scenario) bool {
	if r.owners == nil {
		return r.On(node, scenario) >= r.Amount
	}
	return r.PodsThatFit(node, scenario) > 0
}
