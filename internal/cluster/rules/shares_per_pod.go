package rules

import (
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// GKE's labels.
const (
	gkeStrategyLabel = "cloud.google.com/gke-gpu-sharing-strategy"
	gkeClientsLabel  = "cloud.google.com/gke-max-shared-clients-per-gpu"
)

// sharesPerPod is the device plugins that give a container only one share of a card: MPS, and GKE's sharing.
type sharesPerPod struct{}

// strategyOf is the label that shows it, or "" where the node gives several shares.
func strategyOf(node *fit.Node, key string) (label string) {
	if !fit.IsCardKey(key) || !strings.HasPrefix(key, "nvidia.com/") || !node.Resources[key].Exists() {
		return ""
	}
	clients, _ := strconv.ParseInt(node.Labels[gkeClientsLabel], 10, 64)
	ownLabel := strings.TrimSuffix(key, fit.SharedSuffix) + ".sharing-strategy"
	switch gke := node.Labels[gkeStrategyLabel]; {
	case gke == "time-sharing", gke == "mps" && node.Resources[key].Capacity != clients:
		return gkeStrategyLabel
	case key == fit.NVIDIACard && node.Resources[key+fit.SharedSuffix].Exists():
		return "" // The shared cards have the other key.
	case node.Labels[ownLabel] == "mps":
		return ownLabel
	}
	return ""
}

func (sharesPerPod) Owns(node *fit.Node, key string) bool { return strategyOf(node, key) != "" }

func (sharesPerPod) Count(_ *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	several := pod.Own[key] > 1
	return fit.Allocation{ByAllocatable: !several, FailsAfterBinding: several, Nearest: 1}
}

func (sharesPerPod) Explain(nodes []*fit.Node, key string, pod *fit.Pod) reason.Cause {
	label := strategyOf(nodes[0], key)
	return reason.OneShareOnly{Nodes: fit.NamesOf(nodes), Key: key, Asked: pod.Own[key], Label: label, Strategy: nodes[0].Labels[label]}
}

// Cards finds the real cards behind GKE's shares, which keep the key of whole ones.
func (sharesPerPod) Cards(node *fit.Node, cards []fit.Card) []fit.Card {
	clients, _ := strconv.ParseInt(node.Labels[gkeClientsLabel], 10, 64)
	for i, card := range cards {
		if clients > 1 && card.Key == fit.NVIDIACard {
			cards[i].Physical = card.Supply.Capacity / clients
		}
		if strategyOf(node, card.Key) != "" {
			cards[i].MaxPerPod = 1
		}
	}
	return cards
}
