package fit

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// MaxAlternatives is the most that a request can have.
const MaxAlternatives = 64

// NodeGroup is the nodes that have one value of the topology key, and that the same alternatives select.
type NodeGroup struct {
	// InDomain is false for nodes that lack the label.
	InDomain bool
	Domain   string
	// Alternatives has a bit for each of the request's.
	Alternatives uint64
	Counts       Counts
}

// Groups leaves out the nodes that hold no pod.
func (p *OnEachNode) Groups() []NodeGroup {
	if p.groups != nil {
		return p.groups
	}
	p.groups = []NodeGroup{}
	index := map[NodeGroup]int{}
	for node := range p.Cluster.Nodes {
		counts := p.CountsOn(node)
		if counts == (Counts{}) {
			continue
		}
		var group NodeGroup
		group.Domain, group.InDomain = p.Cluster.Nodes[node].Labels[p.topologyKey]
		if p.topologyKey == corev1.LabelHostname && p.newNodes[node] > 0 {
			// Each new node is a domain of its own.
			group.Domain = p.Cluster.Nodes[node].Name
			counts.Cap(Ceiling(p.Resources.PodsThatFit(node, Empty), 0))
		}
		for i, filters := range p.alternatives {
			if filters[node].Eligible() && filters[node].Usable() == p.Filters[node].Usable() {
				group.Alternatives |= 1 << i
			}
		}
		if _, known := index[group]; !known {
			index[group], p.groups = len(p.groups), append(p.groups, group)
		}
		p.groups[index[group]].Counts.Add(&counts)
	}
	return p.groups
}

// Domains is what the groups that keep accepts hold in each value of the topology key.
func (p *OnEachNode) Domains(keep func(NodeGroup) bool) map[string]*Counts {
	domains := map[string]*Counts{}
	for _, group := range p.Groups() {
		if group.InDomain && keep(group) {
			domains[group.Domain] = cmp.Or(domains[group.Domain], &Counts{})
			domains[group.Domain].Add(&group.Counts)
		}
	}
	return domains
}

// BestOf is the most that one domain holds, in each scenario.
func BestOf(domains map[string]*Counts) *Counts {
	var best Counts
	for _, counts := range domains {
		best.Raise(counts)
	}
	return &best
}

// Assign is the most pods that the groups hold in a scenario when each alternative gets at most its quota.
// No node counts twice: this is a maximum flow from alternatives to groups, by augmenting paths.
func Assign(groups []NodeGroup, quotas []int64, scenario Scenario) (total int64) {
	room, placed := make([]int64, len(groups)), make([][]int64, len(groups))
	for g, group := range groups {
		room[g], placed[g] = group.Counts[scenario], make([]int64, len(quotas))
	}
	var push func(alternative int, most int64, visited []bool) int64
	push = func(alternative int, most int64, visited []bool) int64 {
		visited[alternative] = true
		for g, group := range groups {
			if group.Alternatives&(1<<alternative) == 0 {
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
			if placed[g][alternative] += moved; moved > 0 {
				return moved
			}
		}
		return 0
	}
	for alternative, left := range quotas {
		for moved := int64(1); left > 0 && moved > 0; left -= moved {
			moved = push(alternative, left, make([]bool, len(quotas)))
			total = spec.Add(total, moved)
		}
	}
	return total
}
