package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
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

func unselectedTPULabels(node *fit.Node, request *fit.Request) []string {
	return slices.DeleteFunc([]string{tpuModelLabel, tpuTopologyLabel}, func(label string) bool {
		return node.Labels[label] == "" || request.Selects(node, label) || request.CardLabel == label || request.NodeAffinity != nil && strings.Contains(request.NodeAffinity.String(), label)
	})
}

func (tpu) Count(node *fit.Node, key string, request *fit.Request) fit.Allocation {
	chips := node.Resources[key].Capacity
	return fit.Allocation{ByAllocatable: request.Requests[key] == chips && len(unselectedTPULabels(node, request)) == 0, Nearest: chips}
}

func (tpu) Explain(nodes []*fit.Node, key string, request *fit.Request) string {
	var faults []string
	if node := nodes[0]; request.Requests[key] != node.Resources[key].Capacity {
		faults = append(faults, fmt.Sprintf("A pod must take all the chips of a TPU node. It asks for %d of %s, and %s has %d.", request.Requests[key], key, node.Name, node.Resources[key].Capacity))
	}
	for _, label := range unselectedTPULabels(nodes[0], request) {
		faults = append(faults, fmt.Sprintf("GKE refuses a pod with %s that does not select %s. Add %[2]q = %q to node_selector.", key, label, nodes[0].Labels[label]))
	}
	return strings.Join(faults, " ") + " That assumes GKE's rules for TPUs."
}

func (t tpu) Cards(node *fit.Node, cards []fit.Card) []fit.Card {
	for i, card := range cards {
		if t.Owns(node, card.Key) && node.Labels[tpuTopologyLabel] != "" {
			cards[i].SelectorKey, cards[i].SelectorValue = tpuTopologyLabel, node.Labels[tpuTopologyLabel]
		}
	}
	return cards
}
