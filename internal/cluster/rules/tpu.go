package rules

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const (
	tpuKey           = "google.com/tpu"
	tpuModelLabel    = "cloud.google.com/gke-tpu-accelerator"
	tpuTopologyLabel = "cloud.google.com/gke-tpu-topology"
)

// tpu is GKE's rules: a pod takes all the chips of its node, and selects both the model and the topology.
type tpu struct{}

func (tpu) Owns(node *fit.Node, key string) bool {
	return key == tpuKey && node.Resources[key].Exists() && node.Labels[tpuModelLabel]+node.Labels[tpuTopologyLabel] != ""
}

func unselectedTPULabels(node *fit.Node, pod *fit.Pod) []string {
	return slices.DeleteFunc([]string{tpuModelLabel, tpuTopologyLabel}, func(label string) bool {
		return node.Labels[label] == "" || pod.Selects(node, label)
	})
}

func (tpu) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	chips := node.Resources[key].Capacity
	return fit.Allocation{ByAllocatable: pod.Own[key] == chips && len(unselectedTPULabels(node, pod)) == 0, Nearest: chips}
}

func (tpu) Explain(nodes []*fit.Node, key string, pod *fit.Pod) reason.Cause {
	var faults reason.Several
	node := nodes[0]
	if chips := node.Resources[key].Capacity; pod.Own[key] != chips {
		faults = append(faults, reason.PartOfTPUNode{Node: node.Name, Key: key, Asked: pod.Own[key], Chips: chips})
	}
	for _, label := range unselectedTPULabels(node, pod) {
		faults = append(faults, reason.MustSelectTPU{Key: key, Label: label, Value: node.Labels[label]})
	}
	return faults
}

func (t tpu) Cards(node *fit.Node, cards []fit.Card) []fit.Card {
	for i, card := range cards {
		if t.Owns(node, card.Key) && node.Labels[tpuTopologyLabel] != "" {
			cards[i].SelectorKey, cards[i].SelectorValue = tpuTopologyLabel, node.Labels[tpuTopologyLabel]
		}
	}
	return cards
}
