package rules

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// cardsOnly names what a pool cannot answer for, since its nodes report only CPU, memory and cards with their model.
func cardsOnly(nodes []fit.Node) fit.Rule {
	reported := map[string]bool{spec.CPU: true, spec.Memory: true}
	for _, node := range nodes {
		for key, supply := range node.Resources {
			reported[key] = reported[key] || supply.Exists()
		}
	}
	return func(pod *fit.Pod) {
		demand := &pod.Set.Demand
		pod.Uncounted = append(pod.Uncounted, spec.Pods)
		for _, key := range pod.TemplateRequests().Keys() {
			if !reported[key] && key != demand.CardKey {
				pod.Uncounted = append(pod.Uncounted, key)
				pod.CannotCheck(reason.PoolLacksKey{Key: key})
			}
		}
		if len(demand.NodeSelector) > 0 || demand.NodeAffinity != nil {
			pod.CannotCheck(reason.PoolLacksLabels{})
		}
		if demand.CardLabel != "" && len(demand.CardModels) == 0 {
			pod.CannotCheck(reason.PoolLacksLabels{CardLabel: demand.CardLabel})
		}
		affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
		for _, setting := range []struct {
			name  string
			isSet bool
		}{
			{"namespaces", pod.Namespace != ""},
			{"runtime_class", pod.Spec.RuntimeClassName != nil},
			{"priority_class", pod.Spec.PriorityClassName != ""},
			{"kueue_queue", demand.KueueQueue != ""},
			{"volcano_queue", demand.VolcanoQueue != ""},
			{"kai_queue", demand.KAIQueue != ""},
			{"topology_key", demand.TopologyKey != ""},
			{"ports, volumes or claims", fit.ExclusionsOf(&pod.Spec) != nil || pod.Spec.ResourceClaims != nil},
			{"affinity or spread", affinity.PodAffinity != nil || pod.Spec.TopologySpreadConstraints != nil},
		} {
			if setting.isSet {
				pod.CannotCheck(reason.PoolLacksObjects{Setting: setting.name})
			}
		}
	}
}
