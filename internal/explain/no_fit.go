package explain

import (
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

const scaledToZero = "If the nodes are in a pool that is scaled to zero, give the cluster a saved node in node_templates."

// explainNoFit narrows the nodes as the scheduler would, and explains the step that leaves too few.
func (r explainer) explainNoFit() []string {
	if refusals := r.explainLimits(); refusals != nil {
		return refusals
	}
	switch {
	case len(r.Cluster.Nodes) == 0 && r.Cluster.Unlisted.Nodes > 0:
		return []string{r.explainTotals()}
	case len(r.Cluster.Nodes) == 0 && r.Cluster.CardsOnly:
		return []string{`The pool has no nodes. Add some, or set on_mismatch = "warn" until they arrive.`}
	case len(r.Cluster.Nodes) == 0:
		return []string{"The cluster has no nodes. Check that it is the right one. " + scaledToZero}
	}
	equipped := r.Cluster.Where(r.Resources.Exist)
	if len(equipped) == 0 {
		return r.explainKeys()
	}
	selected := equipped.Where(func(node int) bool { return !r.Filters[node].Unselected })
	if len(selected) == 0 {
		return r.explainSelectors(equipped)
	}
	eligible := selected.Where(func(node int) bool { return r.Filters[node].Eligible() })
	taints, tolerating := r.bestTolerations(selected)
	switch {
	case len(eligible) == 0 && tolerating.Status == fit.NoFit:
		reachable := selected.Where(func(node int) bool { return tolerating.Filters[node].Eligible() })
		return []string{r.explainTaints(selected, taints, tolerating), tolerating.explainSize(reachable)}
	case len(eligible) == 0:
		return []string{r.explainTaints(selected, taints, tolerating)}
	case tolerating.Result != nil && tolerating.Status != fit.NoFit:
		return []string{r.explainSize(eligible), r.explainTaints(selected, taints, tolerating)}
	}
	return []string{r.explainSize(eligible)}
}

func (r explainer) explainTotals() string {
	rows := [][]string{{"", "asked", "whole pool"}}
	for _, resource := range r.Resources {
		if total, reported := r.UnlistedTotal(resource.Key); reported && total/resource.Amount < r.Request.MinInstances {
			rows = append(rows, []string{resource.Key, wording.Exactly(resource.Key, resource.Amount), wording.Roughly(resource.Key, total)})
		}
	}
	return fmt.Sprintf("The pool gives only totals for its %s, and they are too small for %s:\n%sAsk for less, or choose another pool.",
		wording.Counted(r.Cluster.Unlisted.Nodes, "node"), wording.Counted(r.Request.MinInstances, "instance"), wording.Aligned(rows))
}
