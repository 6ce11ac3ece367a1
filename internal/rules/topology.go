package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// topology keeps the pods within one value of a node label.
func topology(placement *fit.Placement) []fit.Verdict {
	key := placement.Request.TopologyKey
	if key == "" {
		return nil
	}
	domains := placement.Domains(func(fit.NodeGroup) bool { return true })
	verdict := fit.Verdict{Step: fit.StepTopology, Allows: fit.BestOf(domains)}
	if placement.OnNodes[fit.IfHealthy] < placement.Request.MinInstances {
		verdict.Redundant = true
	}
	if len(domains) == 0 {
		var keys []string
		for node := range placement.Cluster.Nodes {
			if placement.Filters[node].Eligible() && len(keys) < 1000 {
				keys = slices.AppendSeq(keys, maps.Keys(placement.Cluster.Nodes[node].Labels))
			}
		}
		verdict.Reason = fmt.Sprintf("No node that holds the pod has the label %s. %s", key, wording.Nearest(key, slices.Compact(slices.Sorted(slices.Values(keys)))))
		verdict.Advice = "Correct topology_key, or label the nodes and pools."
		return []fit.Verdict{verdict}
	}
	var best string
	for domain, counts := range domains {
		if best == "" || cmp.Or(cmp.Compare(domains[best][fit.ScaledAtMost], counts[fit.ScaledAtMost]), cmp.Compare(domain, best)) < 0 {
			best = domain
		}
	}
	verdict.Reason = fmt.Sprintf("The pods must share one value of %s. The best of %d is %s, whose usable nodes hold %s.",
		key, len(domains), best, wording.Counted(domains[best][fit.EmptyAtMost], "instance"))
	verdict.Advice = "Lower min_instances, or add nodes there."
	return []fit.Verdict{verdict}
}
