package fleet

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// smallestSizes has, by extended key, the sizes of the job pods that ask for it.
// One that takes more of everything else than another with as many cards never fits better, and is left out.
func smallestSizes(nodes []fit.Node, waiting []*fit.RunningPod) map[string][][]fit.Amount {
	sizes, seen := map[string][][]fit.Amount{}, map[*fit.Amount]bool{}
	add := func(pod *fit.RunningPod) {
		// Pods of one size share their requests.
		if pod.Lifetime == fit.System || len(pod.Requests) == 0 || seen[&pod.Requests[0]] {
			return
		}
		seen[&pod.Requests[0]] = true
		for _, cards := range pod.Requests {
			isNeedless := func(size []fit.Amount) bool { return isWithin(size, pod.Requests, cards.Key) }
			if spec.IsExtended(cards.Key) && cards.Amount > 0 && !slices.ContainsFunc(sizes[cards.Key], isNeedless) {
				others := slices.DeleteFunc(sizes[cards.Key], func(size []fit.Amount) bool {
					return isWithin(pod.Requests, size, cards.Key)
				})
				sizes[cards.Key] = append(others, pod.Requests)
			}
		}
	}
	for _, node := range nodes {
		for _, pod := range node.Pods {
			add(pod)
		}
	}
	for _, pod := range waiting {
		add(pod)
	}
	return sizes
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
