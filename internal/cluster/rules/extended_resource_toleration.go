package rules

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// extendedResourceToleration is the admission plugin of that name: a pod tolerates the taints that are named after its devices.
func extendedResourceToleration(enabled bool) fit.Rule {
	return func(pod *fit.Pod) {
		if !enabled {
			return
		}
		for _, key := range pod.TemplateRequests().Keys() {
			if spec.IsExtended(key) {
				toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
				pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
			}
		}
	}
}
