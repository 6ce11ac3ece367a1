package advice

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// explainNoFit gives each step that refuses, and then the nodes if they hold too few as well.
func (r explainer) explainNoFit() Paragraphs {
	refusals := r.explainLimits()
	hasOwnCause := slices.ContainsFunc(r.Pod.Limits, func(limit fit.Limit) bool {
		return limit.Step == fit.StepNodes && limit.Cause != nil && limit.Refuses(r.Wanted)
	})
	if refusals != nil && (hasOwnCause || r.OnNodes()[fit.IfHealthy] >= r.Wanted) {
		return refusals
	}
	if r.OnNodes()[fit.IfHealthy] >= r.Wanted && (r.Verdict.Causes != nil || r.Verdict.Stuck != nil) {
		return r.asJob()
	}
	return append(refusals, r.explainNodes()...)
}

// explainNodes narrows the nodes as the scheduler would, and explains the step that leaves too few.
func (r explainer) explainNodes() Paragraphs {
	switch {
	case len(r.Cluster.Nodes) == 0 && r.Cluster.Unlisted.Nodes > 0:
		return Paragraphs{r.explainTotals()}
	case len(r.Cluster.Nodes) == 0 && r.Cluster.CardsOnly:
		return Paragraphs{plain("The pool has no nodes.").and(advice(`Add some, or set on_mismatch = "warn" until they arrive.`))}
	case len(r.Cluster.Nodes) == 0 && r.Pod.Set.IsMadeAgain:
		return Paragraphs{plain("No node is left.")}
	case len(r.Cluster.Nodes) == 0:

		return Paragraphs{plain("The cluster has no nodes.").and(advice("Check that it is the right one."), r.scaledToZeroHint())}
	}
	equipped := r.Cluster.Where(r.Resources.Exist)
	bare := r.explainBareNodes()
	selected := equipped.Where(func(node int) bool { return !r.Filters[node].Unselected })
	switch {
	case len(selected) == 0 && bare != nil:
		return bare
	case len(equipped) == 0:
		return r.explainKeys()
	case len(selected) == 0:
		unlaunched := r.explainRestrictions(equipped.Where(func(node int) bool { return !r.Cluster.IsChosen(node) })).Distinct()
		if chosen := equipped.Where(r.Cluster.IsChosen); len(chosen) > 0 || unlaunched == nil {
			unlaunched = append(r.explainSelectors(equipped.Preferring(r.Cluster.IsChosen)), unlaunched...)
		}
		return append(unlaunched, r.explainBeyondSelectors()...)
	}
	allowed := selected.Where(func(node int) bool { return r.Filters[node].Restriction == nil })
	others := slices.Concat(
		r.explainRefusals(allowed.Preferring(func(node int) bool { return r.Filters[node].Eligible() })),
		r.explainRestrictions(selected.Preferring(func(node int) bool {
			return r.Resources.PodsThatFit(node, fit.IfHealthy) > 0
		})),
		bare,
	)
	allowed = allowed.Where(func(node int) bool { return !r.Resources.Refused(node) })
	if len(allowed) == 0 {
		if others == nil {
			return r.explainRestrictions(selected)
		}
		return others
	}
	return slices.Concat(r.explainTaintsOrSize(allowed), others)
}

// explainBeyondSelectors gives what would still stop a real pod if it selected any node. A spec's author meets that at the next plan.
func (r explainer) explainBeyondSelectors() (reasons Paragraphs) {
	if r.Origin == nil || len(r.Demand.NodeSelector) == 0 && r.Demand.NodeAffinity == nil {
		return nil
	}
	anywhere := r.retry(func(d *spec.Demand) { d.NodeSelector, d.NodeAffinity = nil, nil })
	if anywhere.OnNodes()[fit.IfHealthy] >= r.Wanted {
		return nil
	}
	anywhere.asked, anywhere.promisesNothing = anywhere.Demand, true
	for _, paragraph := range anywhere.explainNodes() {
		reasons = append(reasons, plain("Even with no selector: "+paragraph.Text))
	}
	return reasons
}

func (r explainer) explainTaintsOrSize(selected fit.Nodes) Paragraphs {
	eligible := selected.Where(func(node int) bool { return r.Filters[node].Eligible() })
	taints, tolerating := r.bestTolerations(selected)
	switch {
	case len(eligible) == 0 && tolerating.OnNodes()[fit.IfHealthy] < r.Wanted:
		reachable := selected.Preferring(func(node int) bool { return tolerating.Filters[node].Eligible() })
		return Paragraphs{r.explainTaints(selected, taints, tolerating), tolerating.explainSize(reachable)}
	case len(eligible) == 0:
		return Paragraphs{r.explainTaints(selected, taints, tolerating)}
	case tolerating.Result != nil && tolerating.Status != fit.NoFit:
		return Paragraphs{r.explainSize(eligible), r.explainTaints(selected, taints, tolerating)}
	}
	return Paragraphs{r.explainSize(eligible)}
}

// explainBareNodes names the nodes that have the wanted model's label and report no cards. It is nil where there are none.
func (r explainer) explainBareNodes() Paragraphs {
	selectsModel := r.Demand.CardLabel != "" ||
		slices.ContainsFunc(fit.RequirementsOf(r.Pod.Selection()), func(asked corev1.NodeSelectorRequirement) bool {
			return fit.IsModelLabel(asked.Key)
		})
	cards := r.Cards()
	if cards == nil || r.Cluster.CardsOnly {
		return nil
	}
	names := r.Cluster.Names(r.Cluster.Where(func(index int) bool {
		node := &r.Cluster.Nodes[index]
		isLabelled := selectsModel || fit.IsCardKey(cards.Key) && r.OnNodes()[fit.IfHealthy] > 0 && node.NamesModelOf(cards.Key)
		return isLabelled && !r.Filters[index].Unselected && !cards.Exists(index) && node.ReportedCards() == nil
	}))
	if len(names) == 0 {
		return nil
	}
	return Paragraphs{plain(fmt.Sprintf("%s %s the label of the wanted card, and %s no %s.",
		wording.Few(names), wording.Agree(len(names), "has", "have"), wording.Agree(len(names), "reports", "report"), cards.Key)).
		and(advice(r.Say("The {spec} is not at fault: check the driver and the device plugin there.")))}
}

func (r explainer) explainTotals() Paragraph {
	rows := [][]string{{"", "asked", "whole pool"}}
	for _, resource := range r.Resources {
		if total, reported := r.UnlistedTotal(resource.Key); reported && total/resource.Amount < r.Wanted {
			rows = append(rows, append([]string{resource.Key}, wording.Apart(resource.Key, resource.Amount, total)...))
		}
	}
	finding := fmt.Sprintf(
		"The pool gives only totals for its %s, and they are too small for %s:\n%s",
		wording.Counted(r.Cluster.Unlisted.Nodes, "node"),
		r.Pods(r.Wanted),
		wording.Aligned(rows),
	)
	return plain(finding).and(advice("Ask for less, or choose another pool."))
}
