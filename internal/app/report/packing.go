package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Packing is how a spec fills one kind of node, with no jobs running.
type Packing struct {
	Kind string
	// Nodes is 0 for a pool, whose nodes are not there yet.
	Nodes int
	Pods  int64
	// Cards is those of one node, of which Used serve pods. Unit says whether they are cards, slices or shares.
	Cards, Used int64
	// Stranded is those of the rest that more pods would use, had something else not run out.
	Stranded int64

	Unit string
	// CPU and Memory are the percentages of the node's room that the pods take.
	CPU, Memory int64
	// The resources that leave no room for one more pod.
	CardsRunOut, CPURunsOut, MemoryRunsOut bool
}

// strandedUnit is empty where the spec strands cards of several units.
func strandedUnit(r *fit.Result) string {
	units := sets.New[string]()
	for node, stranded := range r.StrandedByNode() {
		if stranded > 0 {
			units.Insert(r.Cluster.UnitOn(node, r.Demand.CardKey))
		}
	}
	if len(units) != 1 {
		return ""
	}
	return sets.List(units)[0]
}

// packingOf has first the kinds that hold a pod, and of those the ones that strand most. It leaves out a kind that does neither.
// It is nil for a spec that does not run, and where something other than the nodes sets the count.
func packingOf(r *fit.Result) (packings []Packing) {
	if !r.Status.Passes() || r.LimitedBy != fit.StepNodes {
		return nil
	}
	type likeness struct {
		model              string
		pool               *fit.Pool
		cores, gi          int64
		pods, cards, inUse int64
		stranded           int64
	}
	index := map[likeness]int{}
	cpu := r.Cluster.Supply(spec.CPU)
	memory := r.Cluster.Supply(spec.Memory)
	cards, stranded := r.Cards(), r.StrandedByNode()

	for node, filter := range r.Filters {
		if !filter.Usable() || !r.Resources.Exist(node) || r.Resources.Unverified(node) || r.Resources.Refused(node) {
			continue
		}
		n := &r.Cluster.Nodes[node]
		k := likeness{
			model:    cmp.Or(n.Labels[corev1.LabelInstanceTypeStable], n.CardModel),
			pool:     n.Pool,
			pods:     r.Resources.PodsThatFit(node, fit.Empty),
			stranded: stranded[node],
		}
		if k.pods == 0 && k.stranded == 0 {
			continue
		}

		k.cores, k.gi = (cpu[node].Capacity+500)/1000, (memory[node].Capacity+spec.Gi/2)/spec.Gi
		if cards != nil {
			card, _ := n.Card(cards.Key)
			k.model = cmp.Or(k.model, card.Model)
			k.inUse = spec.Times(k.pods, cards.Amount)
			k.cards = max(cards.Supply[node].Room, 0)
			if cards.Owner(node) != nil {
				k.cards = spec.Times(cards.PodsThatFit(node, fit.Empty), cards.Amount)
			}
		}
		if _, known := index[k]; !known {
			packing := newPacking(r, node, k.pods)
			packing.Kind = strings.TrimPrefix(fmt.Sprintf("%s, %d CPU, %dGi", k.model, k.cores, k.gi), ", ")
			packing.Cards = k.cards
			packing.Used, packing.Stranded = k.inUse, k.stranded

			if n.Pool != nil {
				packing.Kind = n.Title() + " (" + packing.Kind + ")"
			}
			index[k] = len(packings)
			packings = append(packings, packing)
		}
		if n.Pool == nil {
			packings[index[k]].Nodes++
		}
	}
	slices.SortStableFunc(packings, func(a, b Packing) int {
		return cmp.Or(
			cmp.Compare(min(b.Pods, 1), min(a.Pods, 1)),
			cmp.Compare(b.Stranded*int64(b.Nodes), a.Stranded*int64(a.Nodes)),
			cmp.Compare(b.Nodes, a.Nodes),
		)
	})
	return packings
}

func newPacking(r *fit.Result, node int, pods int64) Packing {
	packing := Packing{Pods: pods, Unit: r.Cluster.UnitOn(node, r.Demand.CardKey)}
	for _, resource := range r.Resources {
		percent := int64(100 * float64(pods) * float64(resource.Amount) / float64(max(resource.Supply[node].Room, 1)))
		switch runsOut := r.RunsOut(&resource, node); resource.Key {
		case spec.CPU:
			packing.CPU, packing.CPURunsOut = percent, runsOut
		case spec.Memory:
			packing.Memory, packing.MemoryRunsOut = percent, runsOut
		case r.Demand.CardKey:
			packing.CardsRunOut = runsOut
		}
	}
	return packing
}
