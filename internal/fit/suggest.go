package fit

import (
	"math"
	"slices"
	"sort"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Size is CPU in millicores and memory in bytes.
type Size struct{ CPU, Memory int64 }

// Suggestion is the most CPU and memory that fit and strand nothing, in whole cores and Gi where
// that is at least 1. It reports false where no size does both.
func (r *Result) Suggestion() (Size, bool) {
	size, ok := r.evenShare()
	if r.cards() == nil {
		size, ok = r.largestShare()
	}
	if !ok {
		return Size{}, false
	}
	resized := r.retry(func(d *spec.Demand) { d.Requests[spec.CPU], d.Requests[spec.Memory] = size.CPU, size.Memory })
	return size, resized.passes() && resized.StrandedCards == 0
}

// slots is the number of pods that each usable node holds if CPU and memory cost nothing.
func (r *Result) slots() []int64 {
	others := slices.DeleteFunc(slices.Clone(r.asks), func(a ask) bool { return a.key == spec.CPU || a.key == spec.Memory })
	slots := make([]int64, len(r.barriers))
	for node, barrier := range r.barriers {
		if barrier.usable() && !r.delegates(node) {
			slots[node] = holds(others, node, (*ask).room)
		}
	}
	return slots
}

// evenShare leaves every card its part of the node.
func (r *Result) evenShare() (Size, bool) { return r.share(r.slots()) }

// largestShare is the largest size, of about the demand's shape, of which the cluster holds minInstances.
func (r *Result) largestShare() (Size, bool) {
	shape := Size{r.demand.Requests[spec.CPU], r.demand.Requests[spec.Memory]}
	if shape == (Size{}) {
		shape = Size{1000, spec.Gi}
	}
	slots, overhead := r.slots(), r.cluster.options.PodOverhead
	cpu, memory := r.cluster.column(spec.CPU), r.cluster.column(spec.Memory)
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
			total = spec.Add(total, pods[node])
			enough = enough || total >= r.minInstances || pods[node] > 0 && r.cluster.nodes[node].template
		}
		return pods, enough
	}
	pods, enough := podsAt(sort.Search(steps, func(step int) bool { _, enough := podsAt(step); return enough }))
	if !enough {
		return Size{}, false
	}
	return r.share(pods)
}

// share is the largest round size of which each node holds its number of pods.
// A node that has no CPU or memory to share is left out.
func (r *Result) share(pods []int64) (Size, bool) {
	overhead := r.cluster.options.PodOverhead
	cpu, memory := r.cluster.column(spec.CPU), r.cluster.column(spec.Memory)
	size, found := Size{spec.MaxAmount, spec.MaxAmount}, false
	for node, count := range pods {
		if count == 0 {
			continue
		}
		each := Size{cpu[node].Room/count - overhead[spec.CPU], memory[node].Room/count - overhead[spec.Memory]}
		if each.CPU > 0 && each.Memory >= spec.Mi {
			size, found = Size{min(size.CPU, each.CPU), min(size.Memory, each.Memory)}, true
		}
	}
	return Size{roundDown(size.CPU, 1000, 1), roundDown(size.Memory, spec.Gi, spec.Mi)}, found
}

func roundDown(amount, whole, fraction int64) int64 {
	if amount >= whole {
		return amount - amount%whole
	}
	return amount - amount%fraction
}

// shrink lowers the demand's CPU and memory to size, where they are above it.
func shrink(demand *spec.Demand, size Size) {
	for key, limit := range map[string]int64{spec.CPU: size.CPU, spec.Memory: size.Memory} {
		if demand.Requests[key] > limit {
			demand.Requests[key] = limit
		}
	}
	demand.SharedMemory = min(demand.SharedMemory, demand.Requests[spec.Memory])
}
