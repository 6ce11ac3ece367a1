package rules

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
)

// slicedCards is for the keys that count slices of all of a node's cards, where a pod's slices must be on one card.
// Allocatable gives the count unless the slices that are left over on each card would add up to another pod.
type slicedCards struct{}

const tencentCores = "tencent.com/vcuda-core"

func slicesPerCard(node *fit.Node, key string) int64 {
	switch cards := node.Resources["aliyun.com/gpu-count"].Capacity; {
	case key == tencentCores:
		return 100
	case key == "aliyun.com/gpu-mem" && cards > 0:
		return node.Resources[key].Capacity / cards
	}
	return 0
}

func (slicedCards) Owns(node *fit.Node, key string) bool {
	return slicesPerCard(node, key) > 0 && node.Resources[key].Exists()
}

func (slicedCards) Count(node *fit.Node, key string, request *fit.Request) fit.Allocation {
	perCard, asked, total := slicesPerCard(node, key), max(request.Requests[key], 1), node.Resources[key].Capacity
	if key == tencentCores && asked%perCard == 0 || perCard/asked*(total/perCard) == total/asked {
		return fit.Allocation{ByAllocatable: true}
	}
	allocation := node.AtMost(key, request)
	allocation.Misleading = true
	return allocation
}

func (slicedCards) Explain(nodes []*fit.Node, key string, request *fit.Request) string {
	return fmt.Sprintf("One card of %s has %d of %s, which %d does not divide. Its scheduler places a pod on one card, so the node's total may promise too many.",
		nodes[0].Name, slicesPerCard(nodes[0], key), key, request.Requests[key])
}

func (slicedCards) Cards(_ *fit.Node, cards []fit.Card) []fit.Card {
	for i, card := range cards {
		if card.Key == tencentCores {
			cards[i].Whole, cards[i].Physical = 100, card.Supply.Capacity/100
		}
	}
	return cards
}
