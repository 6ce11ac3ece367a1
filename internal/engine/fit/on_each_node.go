package fit

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// OnEachNode is one pod beside each node of a cluster.
type OnEachNode struct {
	Cluster *Cluster
	// Resources has the cards first, where there are any.
	Resources ResourceRequests
	Filters   []NodeFilter
	// OnNodes is the sum over all nodes. Many jobs that plainly fit never ask for it.
	OnNodes func() Counts
	// Misleading is set where the pod may land on a node whose cards cannot be counted.
	Misleading bool

	cardKey, topologyKey string
	alternatives         [][]NodeFilter
	// newNodes is how many nodes each pool adds, by the index of its node.
	newNodes map[int]int64
	groups   []nodeGroup
	byDomain map[string][]nodeGroup
}

func (c *Cluster) evaluate(pod *Pod) *OnEachNode {
	p := &OnEachNode{Cluster: c, cardKey: pod.CardKey(), topologyKey: pod.Set.Demand.TopologyKey}
	for _, route := range pod.routes {
		p.alternatives = append(p.alternatives, c.restricted(route.selection, slices.Concat(pod.Restrictions, route.restrictions())))
	}
	p.Filters = mostOpen(p.alternatives)
	if p.Filters == nil {
		p.Filters = c.restricted(pod.Selection(), pod.Restrictions)
	}
	amounts := pod.Requests.Plus(spec.Amounts{spec.Pods: 1})
	for _, key := range CardsFirst(amounts, p.cardKey) {
		if amounts[key] > 0 && !slices.Contains(pod.Uncounted, key) {
			p.Resources = append(p.Resources, c.newResourceRequest(key, amounts[key], pod, p.Filters))
		}
	}
	p.growPools()
	p.OnNodes = sync.OnceValue(p.sum)
	for node := 0; node < len(c.Nodes) && p.Resources.HasOwners() && !p.Misleading; node++ {
		if p.Resources.any(node, func(a Allocation) bool { return a.Misleading }) {
			counts := p.CountsOn(node)
			p.Misleading = counts[EmptyAtMost] > counts[Empty]
		}
	}
	return p
}

func (p *OnEachNode) sum() (counts Counts) {
	for node := range p.Cluster.Nodes {
		counts.Add(p.CountsOn(node))
	}
	counts[ScaledAtMost] = spec.Add(counts[ScaledAtMost], p.UnlistedBound())
	counts[IfHealthy] = spec.Add(counts[IfHealthy], p.UnlistedBound())
	return counts
}

// mayFail reports whether the scheduler may bind the pod where it then does not work.
func (p *OnEachNode) mayFail() bool {
	for _, resource := range p.Resources {
		for _, owner := range resource.Owners() {
			if _, isUnseen := owner.(UnseenAllocator); isUnseen {
				return true
			}
		}
		if slices.ContainsFunc(resource.allocations, func(a Allocation) bool { return a.FailsAfterBinding }) {
			return true
		}
	}
	for node := range p.Filters {
		if p.Filters[node].Misleads() {
			return true
		}
	}
	return false
}

// isUnverified reports whether what a node holds is only an upper bound.
func (p *OnEachNode) isUnverified(node int) bool {
	return p.Resources.Unverified(node) || p.UnverifiedCause(node) != nil
}

// UnverifiedCause is why what a node holds is only an upper bound, whatever its allocators say. It may be nil.
func (p *OnEachNode) UnverifiedCause(node int) reason.Cause {
	if label := p.Filters[node].OpenLabel; label != "" {
		return reason.LabelOpen{Key: label}
	}
	return p.Cluster.Nodes[node].Unverified
}

// growPools spends each shared budget where the pod goes first: by the order of its alternatives, and then on the pool that
// makes the most pods of it. Pods that must share a domain grow only that one, so each domain has the whole budget.
func (p *OnEachNode) growPools() {
	nodes := p.Cluster.Nodes
	var pools Nodes
	for node := len(nodes) - 1; node >= 0 && nodes[node].Pool != nil; node-- {
		if p.Filters[node].Eligible() && p.Resources.PodsThatFit(node, IfHealthy) > 0 {
			pools = append(pools, node)
		}
	}
	alone := func(node int) int64 {
		return spec.Times(p.Resources.PodsThatFit(node, Empty), nodes[node].Pool.MostNew())
	}
	turn := func(node int) int {
		return slices.IndexFunc(p.alternatives, func(filters []NodeFilter) bool { return filters[node].Eligible() })
	}
	slices.SortFunc(pools, func(a, b int) int {
		return cmp.Or(cmp.Compare(turn(a), turn(b)), cmp.Compare(alone(b), alone(a)), cmp.Compare(a, b))
	})
	pools = p.fewOfEach(pools)
	p.newNodes = map[int]int64{}

	type budgetInDomain struct {
		*PoolBudget
		domain string
	}
	left := map[budgetInDomain]spec.Amounts{}
	for _, node := range pools {
		pool := nodes[node].Pool
		budget := budgetInDomain{pool.Budget, nodes[node].Labels[p.topologyKey]}
		if left[budget] == nil && pool.Budget != nil {
			left[budget] = pool.Budget.Left.Clone()
		}
		p.newNodes[node] = pool.NewNodes(left[budget])
		for key := range left[budget] {
			left[budget][key] -= spec.Times(p.newNodes[node], pool.Cost[key])
		}
	}
}

// GrowingPools lists the pools whose new nodes would hold the pod. Some may have no room to grow.
func (p *OnEachNode) GrowingPools() Nodes { return slices.Sorted(maps.Keys(p.newNodes)) }

// NewNodes is how many nodes a pool adds for the pod.
func (p *OnEachNode) NewNodes(node int) int64 { return p.newNodes[node] }

// CardsFirst orders keys as every message does: the card's, then the others by name.
func CardsFirst(amounts spec.Amounts, cardKey string) []string {
	keys := slices.Sorted(maps.Keys(amounts))
	if i := slices.Index(keys, cardKey); i > 0 {
		keys = slices.Insert(slices.Delete(keys, i, i+1), 0, cardKey)
	}
	return keys
}

// CountsOn is what one node holds, or all the new nodes of a pool.
func (p *OnEachNode) CountsOn(node int) (counts Counts) {
	filter := &p.Filters[node]
	if !filter.Eligible() {
		return counts
	}
	empty := p.Resources.PodsThatFit(node, Empty)
	counts[IfHealthy] = p.Resources.PodsThatFit(node, IfHealthy)
	isNew := p.Cluster.Nodes[node].Pool != nil
	if isNew {
		counts[IfHealthy] = spec.Times(counts[IfHealthy], p.newNodes[node])
	}
	switch {
	case !filter.Usable():
		return counts
	case isNew:
		counts[Scaled], counts[ScaledAtMost] = spec.Times(empty, p.newNodes[node]), counts[IfHealthy]
	default:
		now := min(empty, p.Resources.PodsThatFit(node, Now))
		counts[Empty], counts[Now], counts[Scaled] = empty, now, empty
		counts[EmptyAtMost], counts[NowAtMost], counts[ScaledAtMost] = empty, now, empty
		counts[CardsAlone] = p.podsByCards(node, empty)
	}
	if p.isUnverified(node) {
		counts[Empty], counts[Now], counts[Scaled] = 0, 0, 0
	}
	return counts
}

// Cards is the request for accelerators, or nil where there is none to check.
func (p *OnEachNode) Cards() *ResourceRequest {
	if len(p.Resources) == 0 || p.Resources[0].Key != p.cardKey {
		return nil
	}
	return &p.Resources[0]
}

// podsByCards is held where the node's cards are not counted.
func (p *OnEachNode) podsByCards(node int, held int64) int64 {
	if cards := p.Cards(); cards != nil && !cards.Unverified(node) && !p.Resources.Refused(node) {
		return cards.PodsThatFit(node, Empty)
	}
	return held
}

// Strands reports whether a node has cards for more pods than it holds.
func (p *OnEachNode) Strands(node int) bool {
	held := p.Resources.PodsThatFit(node, Empty)
	return p.podsByCards(node, held) > held
}

// UnlistedBound is the most that the undescribed nodes could hold, were they one machine.
func (p *OnEachNode) UnlistedBound() int64 {
	if p.Cluster.Unlisted.Nodes == 0 {
		return 0
	}
	bound := Unbounded
	for _, resource := range p.Resources {
		if total, reported := p.UnlistedTotal(resource.Key); reported {
			bound = min(bound, total/resource.Amount)
		}
	}
	return bound
}

// UnlistedTotal is what the undescribed nodes have of a resource together.
func (p *OnEachNode) UnlistedTotal(key string) (total int64, reported bool) {
	if key == p.cardKey {
		key = AnyCard
	}
	total, reported = p.Cluster.Unlisted.Totals[key]
	return total, reported
}

// Takes reports whether the node would take the pod, were it empty.
func (p *OnEachNode) Takes(node int) bool { return p.Filters[node].Usable() && p.Resources.Exist(node) }

// fewOfEach keeps, of the machines that an autoscaler picks among, the first, the smallest and the one that holds most. Sure ones come before others.
func (p *OnEachNode) fewOfEach(pools Nodes) Nodes {
	nodes := p.Cluster.Nodes
	byName := map[string]Nodes{}
	for _, node := range pools {
		if nodes[node].Pool.IsOneOfMany {
			byName[nodes[node].Name] = append(byName[nodes[node].Name], node)
		}
	}
	var kept Nodes
	for _, own := range byName {
		own = own.Preferring(func(node int) bool { return nodes[node].Pool.MostNew() > 0 }).
			Preferring(func(node int) bool { return !p.isUnverified(node) && p.Resources.PodsThatFit(node, Empty) > 0 })
		largest := slices.MaxFunc(own, func(a, b int) int {
			return cmp.Compare(p.Resources.PodsThatFit(a, Empty), p.Resources.PodsThatFit(b, Empty))
		})
		kept = append(kept, own[0], slices.Min(own), largest)
	}
	return pools.Where(func(node int) bool { return !nodes[node].Pool.IsOneOfMany || slices.Contains(kept, node) })
}
