package rules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// topologySpread is the scheduler's plugin PodTopologySpread, for the constraints that say DoNotSchedule.
func topologySpread(objects *inventory.Inventory) fit.Rule {
	return func(pod *fit.Pod) {
		required := slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(c corev1.TopologySpreadConstraint) bool {
			return !fit.IsRequiredSpread(c)
		})
		var keys []string
		for _, constraint := range required {
			keys = append(keys, constraint.TopologyKey)
		}
		for _, constraint := range required {
			selector := selectorOf(constraint.LabelSelector, labels.Set(pod.Labels), constraint.MatchLabelKeys, nil)
			honorsSelector := ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
			honorsTaints := ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
			includes := func(node *fit.Node, filter *fit.NodeFilter) bool {
				lacksKey := slices.ContainsFunc(keys, func(key string) bool { return !labels.Set(node.Labels).Has(key) })
				isTainted := len(filter.Taints) > 0 || filter.UnhealthyReason != ""
				return !lacksKey && (!honorsSelector || !filter.Unselected) && (!honorsTaints || !isTainted)
			}
			namespace := pod.Namespace
			addConstraint(pod, objects, fit.Constraint{
				Rule:        search.Spread,
				TopologyKey: constraint.TopologyKey,
				LabelKeys:   keysOf(selector),
				Lookup:      fit.LookupOf(selector),
				ID:          fmt.Sprint("spread ", namespace, " ", selector),
				Counts: func(other *fit.PodInfo) bool {
					return other.Namespace == namespace && !selector.Empty() && selector.Matches(other.Labels)
				},
				Spread: &fit.Spread{
					MaxSkew:    int64(constraint.MaxSkew),
					MinDomains: int64(ptr.Deref(constraint.MinDomains, 1)),
					Includes:   includes,
					ID:         fmt.Sprint(keys, honorsSelector, honorsTaints),
				},
				About: reason.Constraint{Kind: reason.Spread, TopologyKey: constraint.TopologyKey},
			})
		}
	}
}
