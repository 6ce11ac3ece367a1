package fit

import (
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Placement is how the nodes alone take an adjusted request.
type Placement struct {
	Cluster *Cluster
	Request Request
	// Resources has the cards first, where there are any.
	Resources ResourceRequests
	Filters   []NodeFilter
	// OnNodes is the sum over all nodes.
	OnNodes Counts
}

func (c *Cluster) place(request Request) *Placement {
	p := &Placement{Cluster: c, Request: request, Filters: c.filter(request.Selection)}
	amounts := request.Total()
	amounts[spec.Pods] = 1
	for _, key := range CardsFirst(amounts, request.CardKey) {
		if amounts[key] > 0 && !slices.Contains(request.Uncounted, key) {
			p.Resources = append(p.Resources, c.newResourceRequest(key, amounts[key], request))
		}
	}
	for node := range c.Nodes {
		if filter := &p.Filters[node]; filter.Eligible() {
			counts := p.countOn(node, filter.Usable())
			p.OnNodes.Add(&counts)
		}
	}
	p.OnNodes[ScaledAtMost] = spec.Add(p.OnNodes[ScaledAtMost], p.UnlistedBound())
	return p
}

// CardsFirst orders keys as every message does: the card's, then the others by name.
func CardsFirst(amounts spec.Amounts, cardKey string) []string {
	keys := slices.Sorted(maps.Keys(amounts))
	if i := slices.Index(keys, cardKey); i > 0 {
		keys = slices.Insert(slices.Delete(keys, i, i+1), 0, cardKey)
	}
	return keys
}

func (p *Placement) countOn(node int, healthy bool) (counts Counts) {
	empty := p.Resources.PodsThatFit(node, Empty)
	if pool := p.Cluster.Nodes[node].Pool; pool != nil {
		counts[ScaledAtMost] = times(empty, pool.MaxNew)
	} else if counts[IfHealthy] = p.Resources.PodsThatFit(node, IfHealthy); healthy {
		counts[EmptyAtMost], counts[ScaledAtMost], counts[NowAtMost] = empty, empty, min(empty, p.Resources.PodsThatFit(node, Now))
		counts[CardsAlone] = p.podsByCards(node, empty)
	}
	if !p.Resources.Unverified(node) {
		counts[Empty], counts[Now], counts[Scaled] = counts[EmptyAtMost], counts[NowAtMost], counts[ScaledAtMost]
	}
	return counts
}

// Cards is the request for accelerators, or nil where there is none to check.
func (p *Placement) Cards() *ResourceRequest {
	if len(p.Resources) == 0 || p.Resources[0].Key != p.Request.CardKey {
		return nil
	}
	return &p.Resources[0]
}

// podsByCards is held where the node's cards are not counted.
func (p *Placement) podsByCards(node int, held int64) int64 {
	if cards := p.Cards(); cards != nil && !cards.Unverified(node) {
		return cards.PodsThatFit(node, Empty)
	}
	return held
}

// Strands reports whether a node has cards for more pods than it holds.
func (p *Placement) Strands(node int) bool {
	held := p.Resources.PodsThatFit(node, Empty)
	return p.podsByCards(node, held) > held
}

// UnlistedBound is the most that the undescribed nodes could hold, were they one machine.
func (p *Placement) UnlistedBound() int64 {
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
func (p *Placement) UnlistedTotal(key string) (total int64, reported bool) {
	if key == p.Request.CardKey {
		key = AnyCard
	}
	total, reported = p.Cluster.Unlisted.Totals[key]
	return total, reported
}
