package rules

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// extendedResourceToleration is the admission plugin of that name: a pod tolerates the taints that are named after its devices.
func extendedResourceToleration(enabled bool) fit.Adjuster {
	return func(request fit.Request) (fit.Request, []fit.Verdict) {
		for _, key := range slices.Sorted(maps.Keys(request.Requests)) {
			if enabled && spec.IsExtended(key) {
				request.Tolerations = append(request.Tolerations,
					corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
			}
		}
		return request, nil
	}
}
