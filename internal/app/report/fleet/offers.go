package fleet

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Offers is what a cluster's enabled specs with cards make of each node. The zero Offers has none.
type Offers struct {
	// byKey is by node: the most of the key that one spec would use there now, or unoffered.
	byKey map[string][]int64
	// stranded is by node: the most whole cards that one spec strands there.
	stranded []int64
}

const unoffered = -1

// Add takes the check of an enabled offer.
func (o *Offers) Add(result *fit.Result) {
	cards, nodes := result.Cards(), len(result.Cluster.Nodes)
	if cards == nil {
		return
	}
	if o.byKey == nil {
		o.byKey, o.stranded = map[string][]int64{}, make([]int64, nodes)
	}
	if o.byKey[cards.Key] == nil {
		o.byKey[cards.Key] = slices.Repeat([]int64{unoffered}, nodes)
	}
	usable := o.byKey[cards.Key]
	for node, stranded := range result.StrandedByNode() {
		if counts := result.CountsOn(node); counts[fit.IfHealthy] > 0 {
			usable[node] = max(usable[node], spec.Times(counts[fit.NowAtMost], cards.Amount))
		}
		if stranded > o.stranded[node] && result.Cluster.UnitOn(node, cards.Key) == fit.WholeCard {
			o.stranded[node] = stranded
		}
	}
}

// Stranded is the whole cards left idle if each empty node fills up with the spec that strands most of it.
func (o *Offers) Stranded() (cards int64) {
	for _, onNode := range o.stranded {
		cards = spec.Add(cards, onNode)
	}
	return cards
}
