package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/pool"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// PoolType is the type of every Kubernetes cluster in an overview.
const PoolType = "kubernetes"

// Overview describes the cluster as a pool.
func (i *Inventory) Overview(name string) pool.Pool {
	tasks := map[string][]pool.TaskPod{}
	for _, pod := range slices.SortedFunc(slices.Values(i.Pods.Items), comparePods) {
		if !pod.Permanent {
			tasks[pod.Node] = append(tasks[pod.Node], pool.TaskPod{Name: pod.Name, Namespace: pod.Namespace})
		}
	}
	none := i.statistic(fit.Node{}, "")
	totals := pool.Totals{
		NodeCount: new(int64(len(i.Nodes.Items))), NodeHealth: map[string]bool{},
		CPU: none, Memory: none, Accelerators: none, CardsByModel: map[string]pool.Statistic{},
	}
	described := map[string]pool.Node{}
	for _, node := range i.NodesWithPods() {
		cards := distinctCards(node)
		totals.NodeHealth[node.Name] = !node.NotReady
		totals.CPU = totals.CPU.Plus(i.statistic(node, spec.CPU))
		totals.Memory = totals.Memory.Plus(i.statistic(node, spec.Memory))
		for _, card := range cards {
			totals.Accelerators = totals.Accelerators.Plus(i.statistic(node, card.Key))
			pool.AddCards(totals.CardsByModel, modelOf(card), i.statistic(node, card.Key))
		}
		described[node.Name] = i.describeNode(node, cards, tasks[node.Name])
	}
	return pool.Pool{Totals: totals, ID: name, Name: name, Type: PoolType, Nodes: described}
}

// distinctCards drops Neuron's further keys, which count the same chips again.
func distinctCards(node fit.Node) []fit.Card {
	return slices.CompactFunc(node.Cards(), func(a, b fit.Card) bool { return a.Vendor == "AWS" && b.Vendor == "AWS" })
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

func (i *Inventory) statistic(node fit.Node, key string) pool.Statistic {
	supply := node.Resources[key]
	statistic := pool.Statistic{Capacity: inPlainUnits(key, supply.Capacity)}
	if i.Pods.coverage == Given {
		statistic.Allocated, statistic.Free = inPlainUnits(key, allocated(supply)), inPlainUnits(key, usableFree(node, supply))
	}
	return statistic.WithRate()
}

func (i *Inventory) describeNode(node fit.Node, cards []fit.Card, tasks []pool.TaskPod) pool.Node {
	amount := func(of func(fit.Supply) int64) pool.Amount {
		amount := pool.Amount{
			CPU: inPlainUnits(spec.CPU, of(node.Resources[spec.CPU])), Memory: inPlainUnits(spec.Memory, of(node.Resources[spec.Memory])),
			Accelerators: new(0.0), CardsByModel: map[string]float64{},
		}
		for _, card := range cards {
			count := float64(of(node.Resources[card.Key]))
			*amount.Accelerators += count
			amount.CardsByModel[modelOf(card)] += count
		}
		return amount
	}
	described := pool.Node{
		Healthy: new(!node.NotReady), HasAccelerators: len(cards) > 0,
		Capacity:    amount(func(s fit.Supply) int64 { return s.Capacity }),
		Allocatable: amount(func(s fit.Supply) int64 { return s.Allocatable }),
	}
	if len(cards) > 0 {
		described.AcceleratorKey = &cards[0].Key
		if cards[0].Model != "" {
			described.AcceleratorModel = &cards[0].Model
		}
	}
	if i.Pods.coverage == Given {
		described.Allocated = amount(allocated)
		described.WorkloadAvailable = amount(func(s fit.Supply) int64 { return max(s.Room, 0) })
		described.WorkloadAllocated = amount(func(s fit.Supply) int64 { return s.Room - s.Free })
		described.Remaining = amount(func(s fit.Supply) int64 { return max(s.Free, 0) })
		described.Free = amount(func(s fit.Supply) int64 { return usableFree(node, s) })
		described.TaskPods = append([]pool.TaskPod{}, tasks...)
	}
	return described
}
