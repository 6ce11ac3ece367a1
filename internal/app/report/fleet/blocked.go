package fleet

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// sizes is those of the job pods that may use the same nodes.
type sizes struct {
	reach inventory.Reach
	// byKey has them by the extended key that they ask for.
	byKey map[string][][]fit.Amount
}

func smallestSizes(pods []*inventory.Pod) (all []*sizes) {
	bySelection, seen := map[string]*sizes{}, map[*inventory.Template]bool{}
	asksForCards := func(request fit.Amount) bool { return spec.IsExtended(request.Key) && request.Amount > 0 }
	for _, pod := range pods {
		if pod.Lifetime == fit.System || seen[pod.Template] || !slices.ContainsFunc(pod.Requests, asksForCards) {
			continue
		}
		seen[pod.Template] = true
		reach := inventory.ReachOf(pod.Template.Typed().Spec)
		selection := string(kube.Encode(reach.Selection()))
		if bySelection[selection] == nil {
			bySelection[selection] = &sizes{reach, map[string][][]fit.Amount{}}
			all = append(all, bySelection[selection])
		}
		for _, cards := range pod.Requests {
			if asksForCards(cards) {
				bySelection[selection].add(pod.Requests, cards.Key)
			}
		}
	}
	return all
}

// add leaves out a size that takes more of everything else than another with as many cards, since that never fits better.
func (s *sizes) add(requests []fit.Amount, cardKey string) {
	isNoLarger := func(size []fit.Amount) bool { return isWithin(size, requests, cardKey) }
	isNoSmaller := func(size []fit.Amount) bool { return isWithin(requests, size, cardKey) }
	if !slices.ContainsFunc(s.byKey[cardKey], isNoLarger) {
		s.byKey[cardKey] = append(slices.DeleteFunc(s.byKey[cardKey], isNoSmaller), requests)
	}
}

// usableBy is the most of a node's free cards that one size would use. That is all of them where no size could use the node even empty.
func usableBy(all []*sizes, node *fit.Node, cardKey string, free int64) int64 {
	most, isWanted := int64(0), false
	exceedsNode := func(request fit.Amount) bool { return request.Amount > node.Resources[request.Key].Room }
	for _, some := range all {
		if most >= free || !some.reach.Selects(node.Name, node.Labels) || some.reach.Untolerated(node.Taints) != nil {
			continue
		}
		for _, size := range some.byKey[cardKey] {
			pod := fit.RunningPod{Requests: size}
			most = max(most, spec.Times(node.FreeFor(size), pod.Takes(cardKey)))
			isWanted = isWanted || !slices.ContainsFunc(size, exceedsNode)
		}
	}
	if !isWanted {
		return free
	}
	return most
}

// isWithin reports whether one size has as many cards as another, and no more of anything.
func isWithin(size, other []fit.Amount, cardKey string) bool {
	larger := fit.RunningPod{Requests: other}
	return !slices.ContainsFunc(size, func(own fit.Amount) bool {
		return own.Amount > larger.Takes(own.Key) || own.Key == cardKey && own.Amount < larger.Takes(own.Key)
	})
}

// blockerOn names the pods that take most of a node's CPU or memory beyond their cards' share.
func blockerOn(node *fit.Node, card fit.Card) string {
	share := func(pod *fit.RunningPod, key string, room int64) float64 {
		return float64(pod.Takes(key)) / float64(max(room, 1))
	}
	cpu := node.Resources[spec.CPU].Room
	memory := node.Resources[spec.Memory].Room
	excess := map[string]float64{}
	for _, pod := range node.Pods {
		name := "the CPU or memory of pods with cards in the namespace " + pod.Namespace
		if label := pod.Labels.Get(spec.NameLabel); label != "" {
			name = "pods of the spec " + label
		} else if pod.Takes(card.Key) == 0 {
			name = "CPU-only pods of the namespace " + pod.Namespace
		}
		if pod.Lifetime != fit.System {
			excess[name] += max(share(pod, spec.CPU, cpu), share(pod, spec.Memory, memory)) - share(pod, card.Key, card.Supply.Room)
		}
	}
	blocker, most := "no size uses what is left of a node", 0.0
	for name, taken := range excess {
		if taken > most || taken == most && taken > 0 && name < blocker {
			blocker, most = name, taken
		}
	}
	return blocker
}
