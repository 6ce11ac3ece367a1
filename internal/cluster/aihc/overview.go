package aihc

import (
	"cmp"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview/pool"
)

// Pools gives the reply in plain units, with what is truly free where the nodes show it.
func (o *Overview) Pools() pool.Overview {
	overview := pool.Overview{ByType: map[string]pool.Totals{}, Pools: map[string]pool.Pool{}}
	for _, group := range o.Groups {
		shown := noNodes()
		for _, reported := range group.Pools {
			described := reported.describe(cmp.Or(reported.Type, group.Type))
			overview.Pools[reported.ID] = described
			shown = shown.Plus(described.Totals)
		}
		totals := group.inPlainUnits()
		// A reply can leave out pools. What they have free is then unknown.
		if shown.NodeCount != nil && totals.NodeCount != nil && *shown.NodeCount == *totals.NodeCount {
			totals = withDerived(totals, shown)
		}
		overview.ByType[group.Type] = totals
	}
	return overview
}

func noNodes() pool.Totals {
	none := pool.Statistic{Free: new(0.0)}
	return pool.Totals{NodeCount: new(int64(0)), CPU: none, Memory: none, Accelerators: none, CardsByModel: map[string]pool.Statistic{}}
}

// withDerived adds to the service's totals what was worked out from the nodes.
func withDerived(reported, derived pool.Totals) pool.Totals {
	reported.CPU.Free, reported.Memory.Free, reported.Accelerators.Free = derived.CPU.Free, derived.Memory.Free, derived.Accelerators.Free
	if reported.CardsByModel == nil {
		reported.CardsByModel = derived.CardsByModel
	}
	for model, cards := range reported.CardsByModel {
		cards.Free = derived.CardsByModel[model].Free
		reported.CardsByModel[model] = cards
	}
	return reported
}

func (t totals) inPlainUnits() pool.Totals {
	plain := pool.Totals{
		NodeCount: t.NodesStatistic.TotalCount, NodeHealth: t.NodesStatistic.Healthy,
		CPU: t.resource("CPU").per(1000), Memory: t.resource("Memory").per(1), Accelerators: t.Accelerators.per(1),
	}
	if len(t.Accelerators.ByModel) > 0 {
		plain.CardsByModel = map[string]pool.Statistic{}
	}
	for _, cards := range t.Accelerators.ByModel {
		plain.CardsByModel[cards.Model] = cards.per(1)
	}
	return plain
}

func (s statistic) per(unit float64) pool.Statistic {
	return pool.Statistic{
		Capacity: divided(s.Capacity, unit), Allocated: divided(s.Allocated, unit), Idle: divided(s.Idle, unit),
		AllocationRate: s.AllocationRate, UtilizationRate: s.UtilizationRate,
	}
}

func divided[N int64 | float64](figure *N, unit float64) *float64 {
	if figure == nil {
		return nil
	}
	return new(float64(*figure) / unit)
}

func (p resourcePool) describe(poolType string) pool.Pool {
	described := pool.Pool{Totals: p.inPlainUnits(), ID: p.ID, Name: p.Name, Type: poolType}
	if len(p.Nodes) > 0 || p.unlistedNodes() == 0 {
		described.Nodes = map[string]pool.Node{}
	}
	derived, cardsPlaced := noNodes(), p.unplacedCards() == 0
	for name, reported := range p.Nodes {
		node := reported.describe()
		if healthy, known := p.NodesStatistic.Healthy[name]; known {
			node.Healthy = &healthy
			if !healthy {
				node.Free = pool.Amount{CPU: new(0.0), Memory: new(0.0), Accelerators: new(0.0)}
			}
		}
		derived = derived.Plus(pool.Totals{
			CPU: pool.Statistic{Free: node.Free.CPU}, Memory: pool.Statistic{Free: node.Free.Memory},
			Accelerators: pool.Statistic{Free: node.Free.Accelerators}, CardsByModel: map[string]pool.Statistic{},
		})
		if reported.Capacity.cards() != nil && (reported.HasAccelerators || *reported.Capacity.cards() > 0) {
			cards := pool.Statistic{Capacity: reported.Capacity.cards()}
			if cardsPlaced {
				cards.Allocated = new(cloudapi.OrZero(reported.Allocated.cards()))
				cards.Free = node.Free.Accelerators
			} else {
				node.Free.Accelerators = nil
			}
			pool.AddCards(derived.CardsByModel, cmp.Or(reported.card()), cards)
		}
		described.Nodes[name] = node
	}
	if p.unlistedNodes() <= 0 {
		derived.Accelerators.Free = new(max(*derived.Accelerators.Free-p.unplacedCards(), 0))
		described.Totals = withDerived(described.Totals, derived)
	}
	return described
}

func (n node) describe() pool.Node {
	described := pool.Node{
		HasAccelerators:   n.HasAccelerators,
		AcceleratorModel:  n.Model,
		AcceleratorKey:    n.Key,
		ResourceConfig:    n.ResourceConfig,
		Capacity:          n.Capacity.inPlainUnits(),
		Allocatable:       n.Allocatable.inPlainUnits(),
		Allocated:         n.Allocated.inPlainUnits(),
		WorkloadAvailable: n.WorkloadAvailable.inPlainUnits(),
		WorkloadAllocated: n.WorkloadAllocated.inPlainUnits(),
		Remaining:         n.Remaining.inPlainUnits(),
		Free: pool.Amount{
			CPU: pool.Cores(
				float64(n.supply(millicoresOf).Free),
			),
			Memory:       new(float64(n.supply(bytesOf).Free)),
			Accelerators: new(n.freeCards()),
		},
		TaskPods: []pool.TaskPod{},
	}
	for _, pod := range n.TaskPods {
		described.TaskPods = append(described.TaskPods, pool.TaskPod(pod))
	}
	return described
}

func (a amount) inPlainUnits() pool.Amount {
	plain := pool.Amount{
		CPU: divided(a.Millicores, 1000), Memory: divided(a.Bytes, 1), Accelerators: a.cards(),
		AcceleratorMemory: divided(a.CardGi, 1/float64(spec.Gi)),
	}
	plain.CardsByModel, _ = a.listedCards()
	return plain
}
