package advice

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

// unchecked has a paragraph for each part of the pod that a rule could not answer for.
func (r explainer) unchecked() (reasons Paragraphs) {
	for _, unchecked := range r.Pod.Unchecked {
		reasons = append(reasons, r.word(unchecked))
	}
	for _, limit := range r.Pod.Limits {
		if r.Status == fit.Unverified && limit.Cause != nil && limit.IsUnsure(r.Wanted) && r.OnNodes()[fit.Scaled] >= r.Wanted {
			reasons = append(reasons, r.word(limit.Cause))
		}
	}
	return append(reasons, r.uncheckedNodes(r.Cluster.Where(func(node int) bool { return r.Filters[node].Usable() }))...)
}

func (r explainer) uncheckedNodes(nodes fit.Nodes) (reasons Paragraphs) {
	for _, resource := range r.Resources {
		reasons = append(reasons, r.askAllocators(&resource, nodes.Where(resource.Unverified))...)
	}
	byCause := map[string][]string{}
	for _, node := range nodes {
		if cause := r.UnverifiedCause(node); cause != nil && r.Resources.PodsThatFit(node, fit.IfHealthy) > 0 {
			text := r.word(cause).Text
			byCause[text] = append(byCause[text], r.nodeName(node))
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		names := slices.Compact(byCause[cause]) // A pool is there once for each of its zones.
		reasons = append(
			reasons,
			plain(fmt.Sprintf("What %s %s is unverified. %s", wording.Few(names), wording.Agree(len(names), "holds", "hold"), cause)),
		)
	}
	return reasons
}

// leftOut names the nodes that are in no count of a spec that fits, because they could not be checked.
func (r explainer) leftOut() Paragraphs {
	if r.OnNodes()[fit.Empty] == r.OnNodes()[fit.EmptyAtMost] {
		return nil
	}
	nodes := r.Cluster.Where(func(node int) bool {
		counts := r.CountsOn(node)
		return counts[fit.Empty] < counts[fit.EmptyAtMost]
	})
	return append(r.uncheckedNodes(nodes), plain("The counts leave out "+wording.Counted(len(nodes), "such node")+"."))
}

// askAllocators has each allocator explain those of the nodes on which it owns the resource.
func (r explainer) askAllocators(resource *fit.ResourceRequest, nodes fit.Nodes) (reasons Paragraphs) {
	for _, owner := range resource.Owners() {
		var owned []*fit.Node
		for _, node := range nodes.Where(func(node int) bool { return resource.Owner(node) == owner }) {
			owned = append(owned, &r.Cluster.Nodes[node])
		}
		if owned != nil {
			reasons = append(reasons, r.word(owner.Explain(owned, resource.Key, r.Pod)))
		}
	}
	return reasons
}

// explainRestrictions gives each restriction that keeps the pod off some of the nodes.
func (r explainer) explainRestrictions(nodes fit.Nodes) (reasons Paragraphs) {
	var restrictions []*fit.Restriction
	barred := map[*fit.Restriction]fit.Nodes{}
	for _, node := range nodes {
		if restriction := r.Filters[node].Restriction; restriction != nil {
			if barred[restriction] == nil {
				restrictions = append(restrictions, restriction)
			}
			barred[restriction] = append(barred[restriction], node)
		}
	}
	for _, restriction := range restrictions {
		cause := restriction.Cause(r.Cluster.Names(barred[restriction]))
		if drained, isDrained := cause.(reason.Drained); isDrained {
			drained.Needs = reason.DescribeSelection(r.Demand.Selection)
			cause = drained
		}
		reasons = append(reasons, r.word(cause))
	}
	return reasons
}

// explainLimits gives the cause of each rule that refuses, with the size that would pass where there is one.
func (r explainer) explainLimits() (reasons Paragraphs) {
	for _, limit := range r.Pod.Limits {
		if limit.Cause == nil || !limit.Refuses(r.Wanted) {
			continue
		}
		var checked Paragraph
		if len(limit.Largest) > 0 && reasons == nil {
			checked = r.of(suggest.WithinLimits(r.Result)).promise("")
		}
		// A rule of the nodes' step is part of the spec itself, so its own fix says the same.
		if checked.Text != "" && limit.Step == fit.StepNodes {
			reasons = append(reasons, plain(limit.Cause.Words(r.Voice).Finding).and(checked))
		} else {
			reasons = append(reasons, worded(limit.Cause, r.Voice, checked))
		}
	}
	return reasons
}

// explainLimit says what keeps a spec that fits below what the nodes hold.
func (r explainer) explainLimit() (reasons Paragraphs) {
	scenarios := []fit.Scenario{fit.Empty, fit.Now}
	if r.Status == fit.Declared {
		scenarios = []fit.Scenario{fit.Scaled}
	}
	for _, scenario := range scenarios {
		if limit := r.LimitIn(scenario); limit != nil && limit.Cause != nil {
			reasons = append(reasons, plain(limit.Cause.Words(r.Voice).Finding))
		}
	}
	return reasons
}

// isAllocated reports whether an allocator hands the resource out on any node, in place of its allocatable.
func (r explainer) isAllocated(resource *fit.ResourceRequest) bool {
	isInPlace := func(node int) bool { return resource.Owner(node) != nil && !resource.Supply[node].Exists() }
	return resource.Owners() != nil && len(r.Cluster.Where(isInPlace)) > 0
}

func (r explainer) notes(when fit.When) Paragraphs { return notesOf(&r.Pod.Findings, when, r.Voice) }

func notesOf(findings *fit.Findings, when fit.When, voice reason.Voice) (reasons Paragraphs) {
	for _, note := range findings.Notes {
		if note.When == when {
			reasons = append(reasons, plain(note.Cause.Words(voice).String()))
		}
	}
	return reasons
}

func (r explainer) warnings() Paragraphs {
	reasons := r.notes(fit.AsWarning)
	for _, other := range r.OtherNamespaces {
		reasons = append(reasons, r.of(other).notes(fit.AsWarning)...)
	}
	if r.Status == fit.NoFit {
		return reasons
	}
	return slices.Concat(reasons, r.failingNodes(), r.explainBlocking())
}

// failingNodes names those that the scheduler may pick, and where the pod would then fail.
func (r explainer) failingNodes() (reasons Paragraphs) {
	hasRoom := func(node int) bool {
		return !slices.ContainsFunc(r.Resources, func(resource fit.ResourceRequest) bool {
			return resource.Supply[node].Room < resource.Amount
		})
	}
	var traps Paragraphs
	if r.Pod.Restrictions != nil {
		traps = r.explainRestrictions(r.Cluster.Where(func(node int) bool { return r.Filters[node].Misleads() && hasRoom(node) }))
	}
	for _, resource := range r.Resources.Where(func(resource *fit.ResourceRequest) bool { return resource.Owners() != nil }) {
		traps = append(traps, r.askAllocators(&resource, r.Cluster.Where(func(node int) bool {
			return resource.Allocation(node).FailsAfterBinding && r.Filters[node].Usable() && hasRoom(node)
		}))...)
	}
	for _, trap := range traps {
		reasons = append(reasons, plain("The scheduler may pick nodes where the pod would then fail. They are not counted.").and(trap))
	}
	return reasons
}

// explainRefusals has the allocators say why they serve no pod on these nodes, with an amount that one would serve.
func (r explainer) explainRefusals(nodes fit.Nodes) (reasons Paragraphs) {
	nearest := spec.Amounts{}
	for _, resource := range r.Resources {
		refused := nodes.Where(resource.Refused)
		reasons = append(reasons, r.askAllocators(&resource, refused)...)
		for _, node := range refused {
			nearest[resource.Key] = max(nearest[resource.Key], resource.Allocation(node).Nearest)
		}
	}
	reasons = reasons.Distinct()
	if reasons != nil {
		reasons[0] = reasons[0].and(r.retry(func(d *spec.Demand) {
			for key, amount := range nearest.Positive() {
				if d.Requests[key] > 0 {
					d.Requests[key] = amount
				}
			}
		}).promise(""))
	}
	return reasons
}
