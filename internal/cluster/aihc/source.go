package aihc

import (
	"cmp"
	"math"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Sources gives each pool as the fit check takes it, by pool ID.
func (o *Overview) Sources() map[string]fit.Snapshot {
	sources := map[string]fit.Snapshot{}
	for _, group := range o.Groups {
		for _, pool := range group.Pools {
			sources[pool.ID] = pool.source()
		}
	}
	return sources
}

func (p resourcePool) source() fit.Snapshot {
	source := fit.Snapshot{CardsOnly: true, UnplacedCards: whole(math.Ceil(p.unplacedCards()))}
	listed := spec.Amounts{}
	for name, reported := range p.Nodes {
		healthy, known := p.NodesStatistic.Healthy[name]
		model, key := reported.card()
		node := fit.Node{
			Name:       name,
			NotReady:   known && !healthy,
			CardModel:  model,
			Unverified: reported.unverified(),
			Resources: map[string]fit.Supply{
				spec.CPU:    reported.supply(millicoresOf),
				spec.Memory: reported.supply(bytesOf),
			},
		}
		if key != "" {
			node.Resources[key] = reported.cards()
		}
		source.Nodes = append(source.Nodes, node)
		listed = listed.Plus(spec.Amounts{
			spec.CPU:    node.Resources[spec.CPU].Capacity,
			spec.Memory: node.Resources[spec.Memory].Capacity,
			fit.AnyCard: reported.cards().Capacity,
		})
	}

	if unlisted := p.unlistedNodes(); unlisted > 0 {
		source.Unlisted = fit.Unlisted{Nodes: unlisted, Totals: spec.Amounts{}}
		for key, total := range map[string]statistic{spec.CPU: p.resource("CPU"), spec.Memory: p.resource("Memory"), fit.AnyCard: p.Accelerators.statistic} {
			if total.Capacity != nil {
				source.Unlisted.Totals[key] = max(whole(*total.Capacity)-listed[key], 0)
			}
		}
	}
	return source
}

func (p resourcePool) unlistedNodes() int64 {
	return cloudapi.OrZero(p.NodesStatistic.TotalCount) - int64(len(p.Nodes))
}

// unplacedCards is the part of the pool's cards in use that no node owns up to.
// The service is not known to report gpuNum in a busy node's allocated.
func (p resourcePool) unplacedCards() float64 {
	unplaced := cloudapi.OrZero(p.Accelerators.Allocated)
	for _, node := range p.Nodes {
		unplaced -= cloudapi.OrZero(node.Allocated.cards())
	}
	return max(math.Round(unplaced*1000)/1000, 0)
}

func millicoresOf(a amount) *int64 { return a.Millicores }
func bytesOf(a amount) *int64      { return a.Bytes }

// unverified says what the reply leaves open about the node, if anything.
func (n node) unverified() reason.Cause {
	for _, of := range []func(amount) *int64{millicoresOf, bytesOf} {
		if supply := n.supply(of); of(n.WorkloadAvailable) == nil && supply.Free < supply.Allocatable {
			return reason.NodeUnclear{Fault: "has no workloadAvailable in AIHC's reply, so what the system takes of it is not known"}
		}
	}
	if _, ok := n.Allocated.listedCards(); !ok && n.Allocated.Cards == nil {
		return reason.NodeUnclear{Fault: "has an acceleratorCount in AIHC's reply that is not a number"}
	}
	return nil
}

// supply takes all of allocatable as room where the reply has no workloadAvailable. The node is then unverified.
func (n node) supply(of func(amount) *int64) fit.Supply {
	bounded := func(reported *int64) int64 { return min(max(cloudapi.OrZero(reported), 0), spec.MaxAmount) }
	allocatable := bounded(of(n.Allocatable))
	free := cmp.Or(of(n.Remaining), new(allocatable-bounded(of(n.Allocated))))
	return fit.Supply{
		Capacity: bounded(of(n.Capacity)), Allocatable: allocatable,
		Room: bounded(cmp.Or(of(n.WorkloadAvailable), of(n.Allocatable), free)), Free: bounded(free),
	}
}

// cards ignores remaining and workloadAvailable, which lack gpuNum even on an idle node.
func (n node) cards() fit.Supply {
	allocatable := whole(cloudapi.OrZero(n.Allocatable.cards()))
	return fit.Supply{
		Capacity:    whole(cloudapi.OrZero(n.Capacity.cards())),
		Allocatable: allocatable,
		Room:        allocatable,
		Free:        whole(n.freeCards()),
	}
}

func (n node) freeCards() float64 {
	return max(cloudapi.OrZero(n.Allocatable.cards())-cloudapi.OrZero(n.Allocated.cards()), 0)
}

func whole(figure float64) int64 { return int64(min(max(figure, 0), float64(spec.MaxAmount))) }
