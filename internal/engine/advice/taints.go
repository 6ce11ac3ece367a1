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

// bestTolerations finds the fewest taints whose toleration helps most. It has no result where no node is tainted.
func (r explainer) bestTolerations(nodes fit.Nodes) ([]corev1.Taint, explainer) {
	tolerate := func(taints []corev1.Taint) explainer {
		return r.retry(func(d *spec.Demand) {
			for _, taint := range taints {
				d.Tolerations = append(d.Tolerations, spec.TolerationOf(taint))
			}
		})
	}
	type group struct {
		taints []corev1.Taint
		pods   int64
	}
	groups := map[string]group{}
	for _, node := range nodes {
		if taints := r.Filters[node].Taints; len(taints) > 0 {
			key := wording.QuotedList(spec.FormatTaints(taints))
			groups[key] = group{taints, spec.Add(groups[key].pods, r.Resources.PodsThatFit(node, fit.IfHealthy))}
		}
	}
	order := slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(
			cmp.Compare(groups[b].pods, groups[a].pods),
			cmp.Compare(len(groups[a].taints), len(groups[b].taints)),
			cmp.Compare(a, b),
		)
	})
	if len(order) == 0 {
		return nil, explainer{}
	}
	var taints []corev1.Taint
	for _, key := range order[:min(len(order), wording.MostListed)] {
		taints = append(taints, groups[key].taints...)
		if result := tolerate(taints); result.Status != fit.NoFit {
			return taints, result
		}
	}
	return groups[order[0]].taints, tolerate(groups[order[0]].taints)
}

func (r explainer) explainTaints(selected fit.Nodes, taints []corev1.Taint, tolerating explainer) Paragraph {
	freed := selected.Where(func(node int) bool { return !r.Filters[node].Eligible() && tolerating.Filters[node].Eligible() })
	found := plain(fmt.Sprintf("%s that it could use %s tainted %s, which it does not tolerate.",
		wording.Counted(len(freed), "node"), wording.Agree(len(freed), "is", "are"), wording.Listed(spec.FormatTaints(taints))))
	if !tolerating.Status.Passes() || r.promisesNothing {
		return found.and(advice("It needs " + r.Settings(tolerating.edits()...) + ", and that alone is not enough."))
	}
	found = found.and(tolerating.promise(""))
	if !r.Pod.Set.Exists && !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return r.Demand.Requests[taint.Key] == 0 || !spec.IsExtended(taint.Key) || taint.Effect != corev1.TaintEffectNoSchedule
	}) {
		setting := r.Either(
			"set its tolerate_extended_resources",
			"say so with tolerate_extended_resources or --tolerate-extended-resources",
		)
		found = found.and(plain("If the cluster adds that toleration itself, as EKS, GKE and AKS do, " + setting + " instead."))
	}
	return found
}
