package explain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

const scaledToZero = "If the nodes are in a pool that is scaled to zero, give the cluster a node_pool, or a saved node in node_templates."

// explainNoFit gives each step that refuses, and then the nodes if they hold too few as well.
func (r explainer) explainNoFit() []string {
	refusals := r.explainLimits()
	hasOwnCause := slices.ContainsFunc(r.Verdicts, func(v fit.Verdict) bool { return v.Step == "" && v.Refuses(r.Request.MinInstances) })
	if refusals != nil && (hasOwnCause || r.OnNodes[fit.IfHealthy] >= r.Request.MinInstances) {
		return refusals
	}
	return append(refusals, r.explainNodes()...)
}

// explainNodes narrows the nodes as the scheduler would, and explains the step that leaves too few.
func (r explainer) explainNodes() []string {
	switch {
	case len(r.Cluster.Nodes) == 0 && r.Cluster.Unlisted.Nodes > 0:
		return []string{r.explainTotals()}
	case len(r.Cluster.Nodes) == 0 && r.Cluster.CardsOnly:
		return []string{`The pool has no nodes. Add some, or set on_mismatch = "warn" until they arrive.`}
	case len(r.Cluster.Nodes) == 0:
		return []string{"The cluster has no nodes. Check that it is the right one. " + scaledToZero}
	}
	equipped := r.Cluster.Where(r.Resources.Exist)
	selected := equipped.Where(func(node int) bool { return !r.Filters[node].Unselected })
	if bare := r.explainBareNodes(); len(selected) == 0 && bare != "" {
		return []string{bare}
	}
	if len(equipped) == 0 {
		return r.explainKeys()
	}
	if len(selected) == 0 {
		return r.explainSelectors(equipped)
	}
	refusals := r.explainRefusals(selected.Preferring(func(node int) bool { return r.Filters[node].Eligible() }))
	if selected = selected.Where(func(node int) bool { return !r.Resources.Refused(node) }); len(selected) == 0 {
		return refusals
	}
	return slices.Concat(r.explainTaintsOrSize(selected), refusals)
}

func (r explainer) explainTaintsOrSize(selected fit.Nodes) []string {
	eligible := selected.Where(func(node int) bool { return r.Filters[node].Eligible() })
	taints, tolerating := r.bestTolerations(selected)
	switch {
	case len(eligible) == 0 && tolerating.OnNodes[fit.IfHealthy] < r.Request.MinInstances:
		reachable := selected.Preferring(func(node int) bool { return tolerating.Filters[node].Eligible() })
		return []string{r.explainTaints(selected, taints, tolerating), tolerating.explainSize(reachable)}
	case len(eligible) == 0:
		return []string{r.explainTaints(selected, taints, tolerating)}
	case tolerating.Result != nil && tolerating.Status != fit.NoFit:
		return []string{r.explainSize(eligible), r.explainTaints(selected, taints, tolerating)}
	}
	return []string{r.explainSize(eligible)}
}

// explainBareNodes names the nodes that have the wanted model's label and report no cards. It is empty where there are none.
func (r explainer) explainBareNodes() string {
	cards := r.Cards()
	if cards == nil || r.Cluster.CardsOnly || r.Request.CardLabel == "" && !slices.ContainsFunc(slices.Collect(maps.Keys(r.Request.NodeSelector)), fit.IsModelLabel) {
		return ""
	}
	var names []string
	for node, filter := range r.Filters {
		if !filter.Unselected && !cards.Exists(node) && r.Cluster.Nodes[node].ReportedCards() == nil {
			names = append(names, r.nodeName(node))
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("%s %s the label of the wanted card, and %s no %s. The spec is not at fault: check the driver and the device plugin there.",
		wording.Few(names), wording.Agree(len(names), "has", "have"), wording.Agree(len(names), "reports", "report"), cards.Key)
}

func (r explainer) explainTotals() string {
	rows := [][]string{{"", "asked", "whole pool"}}
	for _, resource := range r.Resources {
		if total, reported := r.UnlistedTotal(resource.Key); reported && total/resource.Amount < r.Request.MinInstances {
			rows = append(rows, append([]string{resource.Key}, wording.Apart(resource.Key, resource.Amount, total)...))
		}
	}
	return fmt.Sprintf("The pool gives only totals for its %s, and they are too small for %s:\n%sAsk for less, or choose another pool.",
		wording.Counted(r.Cluster.Unlisted.Nodes, "node"), wording.Counted(r.Request.MinInstances, "instance"), wording.Aligned(rows))
}
