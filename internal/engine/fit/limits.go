package fit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// addUp turns what the rules have charged and chosen into limits on the copies of one pod, in the order of the path.
func (r *Result) addUp() {
	pod := r.Pod
	var queued []Limit
	for _, account := range pod.Accounts {
		limit := account.limit(r.Wanted)
		if account.OnlyUnder != nil {
			limit = r.onlyUnder(account.OnlyUnder, limit)
		}
		if account.Step == StepQueue {
			queued = append(queued, limit)
		} else {
			pod.Limits = append(pod.Limits, limit)
		}
	}
	if r.topologyKey != "" {
		pod.Limits = append(pod.Limits, r.unlessNodesAreTooFew(r.topologyLimit()))
	}
	pod.Limits = slices.Concat(pod.Limits, r.queueLimits(), queued)
	if pod.Constraints != nil {
		pod.Limits = append(pod.Limits, r.unlessNodesAreTooFew(r.constraintLimit()))
	}
}

func (r *Result) unlessNodesAreTooFew(limit Limit) Limit {
	if r.OnNodes()[IfHealthy] < r.Wanted {
		limit.Cause = nil
	}
	return limit
}

// onlyUnder applies a limit to the pods on the nodes that one allocator serves.
func (p *OnEachNode) onlyUnder(owner Allocator, limit Limit) Limit {
	unlimited := p.inBestDomain(heldByAll)
	allows := p.inBestDomain(func(groups []nodeGroup) Counts {
		counts := held(groups, func(group nodeGroup) bool { return group.owner == owner })
		counts.Cap(limit.Allows)
		counts.Add(held(groups, func(group nodeGroup) bool { return group.owner != owner }))
		return counts
	})
	for scenario := range allows {
		if allows[scenario] == unlimited[scenario] {
			allows[scenario] = Unbounded
		}
	}
	limit.Allows, limit.Counts = allows, allows
	return limit
}

// topologyLimit keeps the pods within one value of a node label.
func (r *Result) topologyLimit() Limit {
	domains := r.domains()
	if len(domains) == 0 {
		const mostLabels = 1000
		var keys []string
		for node := range r.Cluster.Nodes {
			if r.Filters[node].Eligible() && len(keys) < mostLabels {
				keys = slices.AppendSeq(keys, maps.Keys(r.Cluster.Nodes[node].Labels))
			}
		}
		slices.Sort(keys)
		return newLimit(StepTopology, Counts{}, reason.TopologyKeyAbsent{Key: r.topologyKey, Labels: slices.Compact(keys)})
	}
	best := slices.MaxFunc(slices.Sorted(maps.Keys(domains)), func(a, b string) int {
		return cmp.Compare(heldByAll(domains[a])[ScaledAtMost], heldByAll(domains[b])[ScaledAtMost])
	})
	return newLimit(StepTopology, r.inBestDomain(heldByAll),
		reason.BestDomain{Key: r.topologyKey, Value: best, Domains: len(domains), Held: heldByAll(domains[best])[EmptyAtMost]})
}

// constraintLimit is the copies that the pod's constraints allow. It counts, and does not search.
func (r *Result) constraintLimit() Limit {
	limit := newLimit(StepNodes, Ceiling(Unbounded, Unbounded), nil)
	for _, scenario := range []Scenario{IfHealthy, NowAtMost, EmptyAtMost} {
		count := min(max(r.OnNodes()[scenario], 1), MaxPods)
		l := r.Cluster.newLayout([]share{{member: &member{Pod: r.Pod, on: r.OnEachNode}, filters: r.Filters, count: count}}, scenario, nil)
		sure, most := search.CountCopies(&l.Problem)
		switch scenario {
		case NowAtMost:
			limit.Allows[Now], limit.Allows[NowAtMost] = sure, most
		case EmptyAtMost:
			limit.Allows[Empty], limit.Allows[Scaled], limit.Allows[EmptyAtMost] = sure, sure, most
		}
		// What new nodes would add is left open.
		if len(r.newNodes) == 0 && scenario == IfHealthy {
			limit.Allows[IfHealthy] = most
		} else if len(r.newNodes) == 0 && scenario == EmptyAtMost {
			limit.Allows[ScaledAtMost], limit.Allows[CardsAlone] = most, most
		}
		if sure < count || limit.Cause == nil {
			l.Sets[0].Count = most + 1
			limit.Cause = reason.ConstrainedCount{Stuck: l.stuckAfter(search.Pack(&l.Problem)).Stuck}
		}
	}
	limit.Counts = limit.Allows
	return limit
}
