// Package overview describes a Kubernetes cluster in the shape of package pool.
package overview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview/pool"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// PoolType is the type of every Kubernetes cluster in an overview.
const PoolType = "kubernetes"

type describer struct{ podsAreKnown bool }

// Describe gives the cluster as a pool, with the cards that its allocators see.
func Describe(cluster *fit.Cluster, objects *inventory.Inventory) pool.Pool {
	i := describer{objects.Pods.Coverage() == inventory.Given}
	tasks := map[string][]pool.TaskPod{}
	for _, pod := range slices.SortedFunc(slices.Values(objects.Pods.Items), inventory.ComparePods) {
		if pod.Lifetime != fit.System && pod.IsRunning() {
			tasks[pod.Node] = append(tasks[pod.Node], pool.TaskPod{Name: pod.Name, Namespace: pod.Namespace})
		}
	}
	none := i.statistic(fit.Node{}, "", fit.Supply{})
	described := pool.Pool{
		ID:        cluster.Name,
		Name:      cluster.Name,
		Type:      PoolType,
		Nodes:     map[string]pool.Node{},
		NodePools: map[string]pool.NodePool{},
		Queues:    queues(objects),
	}
	totals := pool.Totals{
		NodeCount: new(int64(len(objects.Nodes.Items))), NodeHealth: map[string]bool{},
		CPU: none, Memory: none, Accelerators: none, CardsByModel: map[string]pool.Statistic{}, PhysicalCards: new(int64(0)),
	}
	for index, node := range cluster.Nodes {
		cards := fit.Distinct(cluster.CardsOn(index))
		one := i.describeNode(node, cards, tasks[node.Name])
		if node.Pool != nil {
			declared := pool.NodePool{Node: amountOf(node, cards, func(s fit.Supply) int64 { return max(s.Room, 0) })}
			if most := node.Pool.MostNew(); most < fit.Unbounded {
				declared.NewNodes = &most
			}
			described.NodePools[node.Name] = declared
			continue
		}
		totals.NodeHealth[node.Name] = !node.NotReady
		totals.CPU = totals.CPU.Plus(i.statistic(node, spec.CPU, node.Resources[spec.CPU]))
		totals.Memory = totals.Memory.Plus(i.statistic(node, spec.Memory, node.Resources[spec.Memory]))
		soFar := pool.Totals{PhysicalCards: totals.PhysicalCards}
		totals.PhysicalCards = soFar.Plus(pool.Totals{PhysicalCards: one.PhysicalCards}).PhysicalCards
		for _, card := range cards {
			statistic := i.statistic(node, card.Key, card.Supply).Per(max(card.Whole, 1))
			totals.Accelerators = totals.Accelerators.Plus(statistic)
			pool.AddCards(totals.CardsByModel, modelOf(card), statistic)
		}
		described.Nodes[node.Name] = one
	}
	described.Totals = totals
	return described
}

// modelOf keeps slices and shares apart from whole cards of the same model.
func modelOf(card fit.Card) string {
	if card.Model != "" && fit.IsPartOfCard(card.Key) {
		_, part, _ := strings.Cut(card.Key, "/")
		return card.Model + "/" + part
	}
	return cmp.Or(card.Model, card.Key)
}

func inPlainUnits(key string, amount int64) *float64 {
	if key == spec.CPU {
		return pool.Cores(float64(amount))
	}
	return new(float64(amount))
}

func allocated(supply fit.Supply) int64 { return supply.Allocatable - supply.Free }

// usableFree is what a new job could take: nothing on a node that is down or cordoned.
func usableFree(node fit.Node, supply fit.Supply) int64 {
	if node.NotReady || node.Cordoned {
		return 0
	}
	return max(supply.Free, 0)
}

func (i describer) statistic(node fit.Node, key string, supply fit.Supply) pool.Statistic {
	statistic := pool.Statistic{Capacity: inPlainUnits(key, supply.Capacity)}
	if i.podsAreKnown {
		statistic.Allocated = inPlainUnits(key, allocated(supply))
		statistic.Free = inPlainUnits(key, usableFree(node, supply))
	}
	return statistic.WithRate()
}

func amountOf(node fit.Node, cards []fit.Card, of func(fit.Supply) int64) pool.Amount {
	amount := pool.Amount{
		CPU: inPlainUnits(spec.CPU, of(node.Resources[spec.CPU])), Memory: inPlainUnits(spec.Memory, of(node.Resources[spec.Memory])),
		Accelerators: new(0.0), CardsByModel: map[string]float64{},
	}
	for _, card := range cards {
		count := float64(of(card.Supply)) / float64(max(card.Whole, 1))
		*amount.Accelerators += count
		amount.CardsByModel[modelOf(card)] += count
	}
	return amount
}

// physicalCards is nil where the node does not show it.
func physicalCards(cards []fit.Card) *int64 {
	var count int64
	for _, card := range cards {
		if card.Physical == 0 {
			return nil
		}
		count = spec.Add(count, card.Physical)
	}
	return &count
}

func (i describer) describeNode(node fit.Node, cards []fit.Card, tasks []pool.TaskPod) pool.Node {
	amount := func(of func(fit.Supply) int64) pool.Amount { return amountOf(node, cards, of) }
	described := pool.Node{
		Healthy: new(!node.NotReady), HasAccelerators: len(cards) > 0, PhysicalCards: physicalCards(cards),
		Capacity:    amount(func(s fit.Supply) int64 { return s.Capacity }),
		Allocatable: amount(func(s fit.Supply) int64 { return s.Allocatable }),
	}
	if len(cards) > 0 {
		described.AcceleratorKey = &cards[0].Key
		if cards[0].Model != "" {
			described.AcceleratorModel = &cards[0].Model
		}
	}
	if i.podsAreKnown {
		described.Allocated = amount(allocated)
		described.WorkloadAvailable = amount(func(s fit.Supply) int64 { return max(s.Room, 0) })
		described.WorkloadAllocated = amount(func(s fit.Supply) int64 { return s.Room - s.Free })
		described.Remaining = amount(func(s fit.Supply) int64 { return max(s.Free, 0) })
		described.Free = amount(func(s fit.Supply) int64 { return usableFree(node, s) })
		described.TaskPods = append([]pool.TaskPod{}, tasks...)
	}
	return described
}
