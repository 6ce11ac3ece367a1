package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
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

// isManaged reports whether the cluster is one of EKS, GKE or AKS, which all run the plugin.
func isManaged(objects *inventory.Inventory, settings Settings) bool {
	return objects.Platform() != "" || slices.ContainsFunc(settings.NodePools, func(pool NodePool) bool { return pool.Platform != "" })
}
