package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// modelWithoutLabel catches a metric that was written for AIHC, whose nodes report their model.
func modelWithoutLabel(pod *fit.Pod) {
	if demand := &pod.Set.Demand; demand.CardLabel == "" && len(demand.CardModels) > 0 {
		pod.CannotCheck(reason.ModelWithoutLabel{})
	}
}

// maxPerPod refuses more shares than the metric says that a pod can get.
func maxPerPod(pod *fit.Pod) {
	key, most := pod.CardKey(), pod.Set.Demand.MaxPerPod
	if most > 0 && pod.Own[key] > most {
		pod.Refuse(fit.StepNodes, reason.OverMaxPerPod{Key: key, Asked: pod.Own[key], Most: most}).Largest = spec.Amounts{key: most}
	}
}

// cardsOfOtherContainers names a further container with cards whose rules go container by container.
// The allocators that are given take the pod as a whole.
func cardsOfOtherContainers(byPod ...fit.Allocator) func(*fit.Pod, *fit.OnEachNode) {
	byContainer := func(owner fit.Allocator) bool { return !slices.Contains(byPod, owner) }
	return func(pod *fit.Pod, on *fit.OnEachNode) {
		for container := range fit.Containers(&pod.Spec) {
			for _, resource := range on.Resources {
				_, asks := container.Resources.Requests[corev1.ResourceName(resource.Key)]
				if asks && container != pod.Main() && spec.IsExtended(resource.Key) && slices.ContainsFunc(resource.Owners(), byContainer) {
					pod.CannotCheck(reason.CardsInOtherContainer{Container: container.Name, Key: resource.Key})
					break
				}
			}
		}
	}
}
