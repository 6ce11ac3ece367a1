package advice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Blocking is the cards that pods with none can keep from use, by taking their node's CPU or memory.
type Blocking struct {
	Nodes fit.Nodes
	Cards int64
}

// BlockingOf is for a pod that asks for no card. One that takes less of a node than half a card's share blocks none on its own.
func BlockingOf(r *fit.Result) (found Blocking) {
	if r.Pod.Cards() > 0 || r.Cluster.CardsOnly ||
		slices.ContainsFunc(r.Resources, func(r fit.ResourceRequest) bool { return spec.IsExtended(r.Key) }) {
		return found
	}
	for node, cards := range r.Cluster.CardsByNode() {
		if cards == 0 || !r.Filters[node].Usable() || r.Cluster.Nodes[node].Pool != nil || r.Resources.PodsThatFit(node, fit.Empty) == 0 {
			continue
		}
		if slices.ContainsFunc(r.Resources, func(taken fit.ResourceRequest) bool {
			return taken.Key != spec.Pods && spec.Times(taken.Amount, 2*cards) >= taken.Supply[node].Room
		}) {
			found.Nodes = append(found.Nodes, node)
			found.Cards += cards
		}
	}
	return found
}

// explainBlocking is for a spec that has other nodes to go to. Where all nodes have cards, there is no fix to give.
func (r explainer) explainBlocking() Paragraphs {
	blocking := BlockingOf(r.Result)
	if blocking.Cards == 0 || r.Origin != nil {
		return nil
	}
	cards := r.Cluster.CardsByNode()
	elsewhere := r.Cluster.Where(func(node int) bool { return cards[node] == 0 && r.CountsOn(node)[fit.Scaled] > 0 })
	if len(elsewhere) == 0 {
		return nil
	}
	fix := advice("Taint the nodes that have cards, or label the others and select them.")
	for _, label := range labelsApart(r.Cluster, elsewhere, blocking.Nodes) {
		apart := r.retry(func(d *spec.Demand) { d.NodeSelector[label.key] = label.value })
		if apart.Status.Schedules() && BlockingOf(apart.Result).Cards == 0 {
			fix = apart.settingsThat("keeps", "keep", " it off them. So does a taint on those nodes.")
			break
		}
	}
	finding := fmt.Sprintf(
		"It asks for no card, and can land on %s with %s, such as %s. The CPU and memory that it takes there can leave cards idle.",
		wording.Counted(len(blocking.Nodes), "node"),
		wording.Counted(blocking.Cards, "card"),
		r.nodeName(blocking.Nodes[0]),
	)
	return Paragraphs{plain(finding).and(fix)}
}

type label struct{ key, value string }

// mostLabelsTried bounds the selectors that are checked as a fix.
const mostLabelsTried = 3

// labelsApart lists the labels that most of some nodes have, and none of the others. A hostname comes last.
func labelsApart(cluster *fit.Cluster, nodes, others fit.Nodes) []label {
	having := map[label]int{}
	for _, node := range nodes {
		for key, value := range cluster.Nodes[node].Labels {
			having[label{key, value}]++
		}
	}
	for _, node := range others {
		for key, value := range cluster.Nodes[node].Labels {
			delete(having, label{key, value})
		}
	}
	for found := range having {
		if found.value == fit.NewHostname {
			delete(having, found)
		} else if found.key == corev1.LabelHostname {
			having[found] = 0
		}
	}
	labels := slices.SortedFunc(maps.Keys(having), func(a, b label) int {
		return cmp.Or(
			cmp.Compare(having[b], having[a]),
			cmp.Compare(len(a.key), len(b.key)),
			cmp.Compare(a.key, b.key),
			cmp.Compare(a.value, b.value),
		)
	})
	return labels[:min(len(labels), mostLabelsTried)]
}
