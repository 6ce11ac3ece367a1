package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Packing is how a spec fills one kind of node, with no jobs running.
type Packing struct {
	Kind  string
	Nodes int
	Pods  int64
	// Cards is those of one node, of which Used serve pods.
	Cards, Used int64
	// CPU and Memory are the percentages of the node's room that the pods take.
	CPU, Memory int64
}

// Idle is the cards of one node that serve no pod.
func (p Packing) Idle() int64 { return p.Cards - p.Used }

// packingOf has the kinds that leave most cards idle first.
func packingOf(r *fit.Result) []Packing {
	type kind struct {
		model                  string
		isPool                 bool
		cores, gi              int64
		pods, cards, cardsUsed int64
	}
	var packings []Packing
	index := map[kind]int{}
	cpu, memory, total, cards := r.Cluster.Supply(spec.CPU), r.Cluster.Supply(spec.Memory), r.Request.Total(), r.Cards()
	for node, filter := range r.Filters {
		if !filter.Usable() || !r.Resources.Exist(node) || r.Resources.Unverified(node) || r.Resources.Refused(node) {
			continue
		}
		n := &r.Cluster.Nodes[node]
		k := kind{model: cmp.Or(n.Labels[corev1.LabelInstanceTypeStable], n.CardModel), isPool: n.Pool != nil, pods: r.Resources.PodsThatFit(node, fit.Empty),
			cores: (cpu[node].Capacity + 500) / 1000, gi: (memory[node].Capacity + spec.Gi/2) / spec.Gi}
		if cards != nil {
			card, _ := n.Card(cards.Key)
			k.model = cmp.Or(k.model, card.Model)
			k.cards, k.cardsUsed = max(cards.Supply[node].Room, 0), spec.Times(k.pods, cards.Amount)
			if cards.Owner(node) != nil {
				k.cards = spec.Times(cards.PodsThatFit(node, fit.Empty), cards.Amount)
			}
		}
		if _, known := index[k]; !known {
			percent := func(key string, room int64) int64 {
				return int64(100 * float64(k.pods) * float64(total[key]) / float64(max(room, 1)))
			}
			name := strings.TrimPrefix(fmt.Sprintf("%s, %d CPU, %dGi", k.model, k.cores, k.gi), ", ")
			if k.isPool {
				name += ", not there yet"
			}
			index[k], packings = len(packings), append(packings, Packing{
				Kind: name, Pods: k.pods, Cards: k.cards, Used: k.cardsUsed, CPU: percent(spec.CPU, cpu[node].Room), Memory: percent(spec.Memory, memory[node].Room),
			})
		}
		packings[index[k]].Nodes++
	}
	slices.SortStableFunc(packings, func(a, b Packing) int {
		return cmp.Or(cmp.Compare(b.Idle()*int64(b.Nodes), a.Idle()*int64(a.Nodes)), cmp.Compare(b.Nodes, a.Nodes))
	})
	return packings
}
