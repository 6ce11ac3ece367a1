package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

func (u *rolling) ordinalLabel() string { return u.Submitted[0].OrdinalLabel }

// oldReplicas has the pods of each that is ready, the lowest ordinal first.
func (u *rolling) oldReplicas() (replicas [][]*inventory.Pod) {
	if u.Rollout.IsAllAtOnce {
		return [][]*inventory.Pod{u.Old}
	}
	byReplica := map[string][]*inventory.Pod{}
	for _, pod := range u.Old {
		replica := cmp.Or(pod.Labels.Get(u.Rollout.ReplicaLabel), pod.Name)
		if label := u.ordinalLabel(); label != "" {
			replica = fmt.Sprintf("%09d", pod.Ordinal(label))
		}
		byReplica[replica] = append(byReplica[replica], pod)
	}
	for _, replica := range slices.Sorted(maps.Keys(byReplica)) {
		replicas = append(replicas, byReplica[replica])
	}
	return replicas
}

const mostWaysToKeep = 32

// waysToKeep lists the old pods that may be left when so many replicas are. It reports whether the answer for these holds for all.
func (r *roller) waysToKeep(u *rolling, beside neighbours, kept int64) (ways [][]*inventory.Pod, isAll bool) {
	switch replicas := u.oldReplicas(); {
	case kept >= int64(len(replicas)):
		return [][]*inventory.Pod{u.Old}, true
	case u.ordinalLabel() != "":
		return [][]*inventory.Pod{slices.Concat(replicas[:kept]...)}, true
	case len(replicas) < len(u.Old):
		// Each is left out in turn. That is every way where one goes, or one stays.
		for first := range replicas {
			ways = append(ways, slices.Concat(slices.Concat(replicas, replicas)[first:][:kept]...))
		}
		return ways, kept == 1 || kept == int64(len(replicas))-1
	// Whichever stops, its room holds a new pod. If the two are the same, each such run is also one of the update's end.
	case u.isSame || u.isNoLarger && beside.areAllBound():
		return [][]*inventory.Pod{u.Old[:kept]}, true
	case u.pod != nil && beside.areAllBound():
		return [][]*inventory.Pod{r.extremeWay(u, beside, kept, 1), r.extremeWay(u, beside, kept, -1)}, true
	}
	choice := change.ChoiceOfPods(r.objects, u.Old, beside.old, int(kept), "")
	chosen := choice.Ways(mostWaysToKeep)
	isAll = chosen != nil
	if !isAll {
		chosen = choice.Samples(2)
	}
	for _, way := range chosen {
		var pods []*inventory.Pod
		for _, candidate := range way {
			pods = append(pods, candidate.Pods...)
		}
		ways = append(ways, pods)
	}
	return ways, isAll
}

// extremeWay keeps the old pods that leave room for the fewest new ones, or for the most where sign is negative.
// The new pods do not bear on each other, so their number is a sum over the nodes, and this is a knapsack by dynamic programming.
func (r *roller) extremeWay(u *rolling, beside neighbours, kept, sign int64) (way []*inventory.Pod) {
	own, others := map[string][]*inventory.Pod{}, map[string][]*inventory.Pod{}
	for _, pod := range u.Old {
		own[pod.Node] = append(own[pod.Node], pod)
	}
	for _, pod := range beside.old {
		others[pod.Node] = append(others[pod.Node], pod)
	}
	nodes := slices.Sorted(maps.Keys(own))
	// best has, for each number of pods that are kept, the least room on the nodes so far. taken has how many of those each node keeps.
	best, taken := append([]int64{0}, slices.Repeat([]int64{fit.Unbounded}, int(kept))...), make([][]int, len(nodes))
	for n, node := range nodes {
		next := slices.Repeat([]int64{fit.Unbounded}, len(best))
		taken[n] = make([]int, len(best))
		for count := range len(own[node]) + 1 {
			room := sign * r.roomBeside(u.pod, node, slices.Concat(others[node], own[node][:count]))
			for total := count; total < len(best); total++ {
				if best[total-count] < fit.Unbounded && best[total-count]+room < next[total] {
					next[total], taken[n][total] = best[total-count]+room, count
				}
			}
		}
		best = next
	}
	for n, node := range slices.Backward(nodes) {
		way = append(way, own[node][:taken[n][int(kept)-len(way)]]...)
	}
	return way
}

// roomBeside is how many of a pod a node holds, beside some more pods than it has.
func (r *roller) roomBeside(pod *fit.OnEachNode, name string, more []*inventory.Pod) int64 {
	node, isThere := r.cluster.IndexOf(name)
	if !isThere || !pod.Takes(node) {
		return 0
	}
	held := int64(fit.MaxPods)
	for _, resource := range pod.Resources {
		room := resource.On(node, r.scenario)
		for _, other := range more {
			room -= other.Takes(resource.Key)
		}
		held = min(held, max(room, 0)/resource.Amount)
	}
	return held
}
