package rules

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// partsOfCards is for the keys that count parts of all of a node's cards, by rules of schedulers that were not read.
// A pod's parts must be on one card, so allocatable is only an upper bound.
type partsOfCards struct{}

const tencentCores = "tencent.com/vcuda-core"

func (partsOfCards) Owns(node *fit.Node, key string) bool {
	return (key == tencentCores || key == "aliyun.com/gpu-mem" || key == "alibabacloud.com/gpu-milli") && node.Resources[key].Exists()
}

func (partsOfCards) Count(node *fit.Node, key string, pod *fit.Pod) fit.Allocation {
	allocation := node.AtMost(key, pod)
	if allocation.IfHealthy == 0 {
		return fit.Allocation{ByAllocatable: true}
	}
	allocation.Misleading = true
	return allocation
}

func (partsOfCards) Explain(nodes []*fit.Node, key string, _ *fit.Pod) reason.Cause {
	return reason.PartsOfCards{Nodes: fit.NamesOf(nodes), Key: key}
}

func (partsOfCards) Cards(_ *fit.Node, cards []fit.Card) []fit.Card {
	for i, card := range cards {
		if card.Key == tencentCores {
			cards[i].Whole, cards[i].Physical = 100, card.Supply.Capacity/100
		}
	}
	return cards
}
