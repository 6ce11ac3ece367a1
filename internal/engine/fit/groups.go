package fit

import (
	"cmp"
	"math/bits"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// nodeGroup is the nodes that have one value of the topology key, that the same routes select, and whose cards one allocator hands out.
type nodeGroup struct {
	domain string
	// routes has a bit for each of the pod's.
	routes uint64
	owner  Allocator
	counts Counts
}

// nodeGroups leaves out the nodes that hold no pod, and those that lack the topology key.
func (p *OnEachNode) nodeGroups() []nodeGroup {
	if p.groups != nil {
		return p.groups
	}
	p.groups = []nodeGroup{}
	index := map[nodeGroup]int{}
	for node := range p.Cluster.Nodes {
		counts := p.CountsOn(node)
		domain, inDomain := p.Cluster.Nodes[node].Labels[p.topologyKey]
		if counts == (Counts{}) || p.topologyKey != "" && !inDomain {
			continue
		}
		group := nodeGroup{domain: domain}
		if p.topologyKey == corev1.LabelHostname && p.newNodes[node] > 0 {
			// Each new node is a domain of its own.
			group.domain = p.Cluster.Nodes[node].Name
			counts.Cap(Ceiling(p.Resources.PodsThatFit(node, Empty), 0))
		}
		for i, filters := range p.alternatives {
			if filters[node].Eligible() && filters[node].Usable() == p.Filters[node].Usable() {
				group.routes |= 1 << i
			}
		}
		for i := range p.Resources {
			group.owner = cmp.Or(group.owner, p.Resources[i].Owner(node))
		}
		if _, known := index[group]; !known {
			index[group] = len(p.groups)
			p.groups = append(p.groups, group)
		}
		p.groups[index[group]].counts.Add(counts)
	}
	return p.groups
}

// domains has the groups by the value of the topology key. With no key, all are in one.
func (p *OnEachNode) domains() map[string][]nodeGroup {
	if p.byDomain == nil {
		p.byDomain = map[string][]nodeGroup{}
		for _, group := range p.nodeGroups() {
			p.byDomain[group.domain] = append(p.byDomain[group.domain], group)
		}
	}
	return p.byDomain
}

// inBestDomain is the most that count gives for any one domain, in each scenario. It is the one place that keeps pods to a domain.
func (p *OnEachNode) inBestDomain(count func([]nodeGroup) Counts) (best Counts) {
	for _, groups := range p.domains() {
		best.Raise(count(groups))
	}
	return best
}

// held is what the groups that keep accepts hold.
func held(groups []nodeGroup, keep func(nodeGroup) bool) (counts Counts) {
	for _, group := range groups {
		if keep(group) {
			counts.Add(group.counts)
		}
	}
	return counts
}

func heldByAll(groups []nodeGroup) Counts { return held(groups, func(nodeGroup) bool { return true }) }

// heldByRoutes is for the routes that have a bit in the mask.
func heldByRoutes(groups []nodeGroup, routes uint64) Counts {
	return held(groups, func(group nodeGroup) bool { return group.routes&routes != 0 })
}

// atBest is the most pods that the groups hold in a scenario when each route gets at most its quota.
// No node counts twice: this is a maximum flow from routes to groups, by augmenting paths.
func atBest(groups []nodeGroup, quotas []int64, scenario Scenario) (total int64) {
	room := make([]int64, len(groups))
	placed := make([][]int64, len(groups))
	for g, group := range groups {
		room[g] = group.counts[scenario]
		placed[g] = make([]int64, len(quotas))
	}
	var push func(route int, most int64, visited []bool) int64
	push = func(route int, most int64, visited []bool) int64 {
		visited[route] = true
		for g, group := range groups {
			if group.routes&(1<<route) == 0 {
				continue
			}
			moved := min(most, room[g])
			room[g] -= moved
			for other := 0; moved == 0 && other < len(quotas); other++ {
				if !visited[other] && placed[g][other] > 0 {
					moved = push(other, min(most, placed[g][other]), visited)
					placed[g][other] -= moved
				}
			}
			placed[g][route] += moved
			if moved > 0 {
				return moved
			}
		}
		return 0
	}
	for route, left := range quotas {
		for moved := int64(1); left > 0 && moved > 0; left -= moved {
			moved = push(route, left, make([]bool, len(quotas)))
			total = spec.Add(total, moved)
		}
	}
	return total
}

// mostRoutesInTurn bounds the subsets of routes that atWorst tries.
const mostRoutesInTurn = 10

// atWorst is the pods that are placed wherever the scheduler puts each. A run ends when the routes that still have pods
// have no room, and the others have none left, so this tries each subset of routes as the first kind.
func atWorst(groups []nodeGroup, quotas []int64, scenario Scenario) int64 {
	var used []int
	var usedBits uint64
	for route, quota := range quotas {
		if quota > 0 {
			used = append(used, route)
			usedBits |= 1 << route
		}
	}
	if !slices.ContainsFunc(groups, func(group nodeGroup) bool { return bits.OnesCount64(group.routes&usedBits) > 1 }) {
		return atBest(groups, quotas, scenario)
	}
	if len(used) > mostRoutesInTurn {
		var sure int64
		for _, route := range used {
			sure = max(sure, min(quotas[route], heldByRoutes(groups, 1<<route)[scenario]))
		}
		return sure
	}
	worst := Unbounded
	for subset := range 1 << len(used) {
		var stuck uint64
		var placed int64
		others := make([]int64, len(quotas))
		for i, route := range used {
			if subset&(1<<i) != 0 {
				stuck |= 1 << route
			} else {
				others[route] = quotas[route]
				placed = spec.Add(placed, quotas[route])
			}
		}
		full := slices.DeleteFunc(slices.Clone(groups), func(group nodeGroup) bool { return group.routes&stuck == 0 })
		worst = min(worst, spec.Add(heldByAll(full)[scenario], placed-atBest(full, others, scenario)))
	}
	return worst
}
