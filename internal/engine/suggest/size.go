// Package suggest proposes sizes: one that fits in place of a demand, or a whole catalog for a cluster.
package suggest

import (
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Size is CPU in millicores and memory in bytes.
type Size struct{ CPU, Memory int64 }

// Largest is the most CPU and memory that fit and strand nothing, in whole cores and Gi where
// that is at least 1. It reports false where no size does both.
func Largest(r *fit.Result) (Size, bool) {
	size, ok := EvenShare(r)
	if r.Cards() == nil {
		size, ok = LargestShare(r)
	}
	if !ok {
		return Size{}, false
	}
	resized := Resized(r, size)
	lowered := r.Demand.Requests.Minus(resized.Demand.Requests)
	delete(lowered, spec.CPU)
	delete(lowered, spec.Memory)
	size = Size{resized.Demand.Requests[spec.CPU], resized.Demand.Requests[spec.Memory]}
	return size, resized.Status.Passes() && resized.StrandedCards == 0 && len(lowered) == 0
}

// Resized is the result at a size, or below it where the spec's own limits or a step of its path need that.
func Resized(r *fit.Result, size Size) *fit.Result {
	return WithinLimits(r.Retry(func(d *spec.Demand) {
		d.Requests[spec.CPU], d.Requests[spec.Memory] = size.CPU, size.Memory
		ShrinkTo(d, d.Limits)
	}))
}

// WithinLimits lowers the demand until no limit range, quota or queue refuses it for its size, in any of its namespaces.
func WithinLimits(r *fit.Result) *fit.Result {
	for range 8 {
		lowered := r.Demand.Clone()
		for _, result := range append([]*fit.Result{r}, r.OtherNamespaces...) {
			for _, limit := range result.Pod.Limits {
				if limit.Refuses(r.Wanted) {
					ShrinkTo(&lowered, limit.Largest)
				}
			}
		}
		if maps.Equal(lowered.Requests, r.Demand.Requests) {
			break
		}
		r = r.Retry(func(d *spec.Demand) { *d = lowered })
	}
	return r
}

// slots is the number of pods that each usable node holds if CPU and memory cost nothing.
func slots(r *fit.Result) []int64 {
	others := r.Resources.Where(func(resource *fit.ResourceRequest) bool {
		return resource.Key != spec.CPU && resource.Key != spec.Memory
	})
	slots := make([]int64, len(r.Filters))
	for node, filter := range r.Filters {
		if pool := r.Cluster.Nodes[node].Pool; filter.Usable() && isBounded(r, node) && (pool == nil || pool.MostNew() > 0) {
			slots[node] = others.PodsThatFit(node, fit.Empty)
		}
	}
	return slots
}

// EvenShare leaves every card its part of the node.
func EvenShare(r *fit.Result) (Size, bool) { return share(r, slots(r)) }

// LargestShare is the largest size, of about the demand's shape, of which the cluster holds minInstances.
func LargestShare(r *fit.Result) (Size, bool) {
	shape := Size{r.Demand.Requests[spec.CPU], r.Demand.Requests[spec.Memory]}
	if shape == (Size{}) {
		shape = Size{1000, spec.Gi}
	}
	slots, overhead := slots(r), r.Pod.Requests.Minus(r.Pod.Own)
	cpu := r.Cluster.Supply(spec.CPU)
	memory := r.Cluster.Supply(spec.Memory)
	copies := func(node int) int64 {
		if pool := r.Cluster.Nodes[node].Pool; pool != nil {
			return pool.MostNew()
		}
		return 1
	}
	// Floats only choose the nodes here. The size that comes of it is counted exactly.
	const steps, doublings = 1 << 20, 40
	podsAt := func(step int) (pods []int64, enough bool) {
		scale := math.Exp2(doublings * (1 - 2*float64(step)/steps))
		within := func(room, asked, extra, least int64) int64 {
			return int64(float64(max(room, 0)) / (max(float64(asked)*scale, float64(least)) + float64(extra)))
		}
		pods = make([]int64, len(slots))
		var total int64
		for node := range slots {
			pods[node] = min(slots[node], within(cpu[node].Room, shape.CPU, overhead[spec.CPU], 1),
				within(memory[node].Room, shape.Memory, overhead[spec.Memory], spec.Mi))
			total = spec.Add(total, spec.Times(pods[node], copies(node)))
			enough = enough || total >= r.Wanted
		}
		return pods, enough
	}
	pods, enough := podsAt(sort.Search(steps, func(step int) bool { _, enough := podsAt(step); return enough }))
	if !enough {
		return Size{}, false
	}
	return share(r, pods)
}

// share is the largest round size of which each node holds its number of pods.
// A node that has no CPU or memory to share is left out.
func share(r *fit.Result, pods []int64) (Size, bool) {
	overhead := r.Pod.Requests.Minus(r.Pod.Own)
	cpu := r.Cluster.Supply(spec.CPU)
	memory := r.Cluster.Supply(spec.Memory)
	size, found := Size{spec.MaxAmount, spec.MaxAmount}, false
	for node, count := range pods {
		if count == 0 {
			continue
		}
		each := Size{cpu[node].Room/count - overhead[spec.CPU], memory[node].Room/count - overhead[spec.Memory]}
		if each.CPU > 0 && each.Memory >= spec.Mi {
			size = Size{min(size.CPU, each.CPU), min(size.Memory, each.Memory)}
			found = true
		}
	}
	return Size{spec.RoundedDown(spec.CPU, size.CPU), spec.RoundedDown(spec.Memory, size.Memory)}, found
}

// Shrink lowers the demand's CPU and memory to size, where they are above it.
func Shrink(demand *spec.Demand, size Size) {
	ShrinkTo(demand, spec.Amounts{spec.CPU: size.CPU, spec.Memory: size.Memory})
}

// ShrinkTo lowers each request that is above its amount in largest.
func ShrinkTo(demand *spec.Demand, largest spec.Amounts) {
	for key, limit := range largest {
		if limit > 0 && demand.Requests[key] > limit {
			demand.Requests[key] = limit
		}
	}
	demand.SharedMemory = min(demand.SharedMemory, demand.Requests[spec.Memory])
}

// isBounded is false on a node that has no count at all for one of the resources.
func isBounded(r *fit.Result, node int) bool {
	return !slices.ContainsFunc(r.Resources, func(resource fit.ResourceRequest) bool {
		return resource.Key == r.Demand.CardKey && resource.PodsThatFit(node, fit.Empty) == fit.Unbounded
	})
}

// StartingNow is the result at the nearest size that one of the nodes has free now, or nil where none has any.
func StartingNow(r *fit.Result) *fit.Result {
	var best spec.Amounts
	bestShare := 0.0
	for node, filter := range r.Filters {
		free, share := spec.Amounts{}, 1.0
		for _, resource := range r.Resources {
			if resource.Owner(node) != nil || resource.Key == spec.Pods {
				share *= float64(min(resource.PodsThatFit(node, fit.Now), 1))
				continue
			}
			free[resource.Key] = spec.RoundedDown(resource.Key, max(resource.Supply[node].Free-r.Pod.Overhead(resource.Key), 0))
			share *= min(float64(free[resource.Key]+r.Pod.Overhead(resource.Key))/float64(resource.Amount), 1)
		}
		if filter.Usable() && share > bestShare {
			best, bestShare = free, share
		}
	}
	if smaller := r.Retry(func(d *spec.Demand) { ShrinkTo(d, best) }); smaller.Status.Passes() && smaller.AvailableInstances >= r.Wanted {
		return smaller
	}
	return nil
}
