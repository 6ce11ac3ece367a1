package rules

import (
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// cardsOnly names what a pool cannot answer for, since its nodes report only CPU, memory and cards with their model.
func cardsOnly(nodes []fit.Node) fit.Adjuster {
	reported := map[string]bool{spec.CPU: true, spec.Memory: true}
	for _, node := range nodes {
		for key, supply := range node.Resources {
			reported[key] = reported[key] || supply.Exists()
		}
	}
	return func(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
		request.Uncounted = append(request.Uncounted, spec.Pods)
		for _, key := range slices.Sorted(maps.Keys(request.Requests)) {
			if !reported[key] && key != request.CardKey {
				request.Uncounted = append(request.Uncounted, key)
				verdicts = append(verdicts, fit.NotChecked("The pool does not report %s.", key))
			}
		}
		if len(request.NodeSelector) > 0 {
			verdicts = append(verdicts, fit.NotChecked("The pool reports no labels to compare node_selector with."))
		}
		if request.CardLabel != "" && len(request.CardModels) == 0 {
			verdicts = append(verdicts, fit.NotChecked("The pool reports no labels to look for %s in. Set selector_values to the card model.", request.CardLabel))
		}
		for _, argument := range [][2]string{
			{"namespaces", request.Namespace}, {"runtime_class", request.RuntimeClass}, {"priority_class", request.PriorityClass},
			{"kueue_queue", request.KueueQueue}, {"volcano_queue", request.VolcanoQueue}, {"topology_key", request.TopologyKey},
		} {
			if argument[1] != "" {
				verdicts = append(verdicts, fit.NotChecked("The pool reports nothing to check %s against. Give the provider a cluster block for it, with its kubeconfig.", argument[0]))
			}
		}
		return request, verdicts
	}
}
