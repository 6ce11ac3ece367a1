package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/suggest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// unchecked has a sentence for each part of the demand that a rule could not answer for.
func (r explainer) unchecked() []string {
	var reasons []string
	for _, verdict := range r.Verdicts {
		if verdict.Unverified || r.Status == fit.Unverified && verdict.Doubts(r.Request.MinInstances) && r.OnNodes[fit.Scaled] >= r.Request.MinInstances {
			reasons = append(reasons, verdict.Reason)
		}
	}
	return append(reasons, r.uncheckedNodes(r.Cluster.Where(func(node int) bool { return r.Filters[node].Usable() }))...)
}

func (r explainer) uncheckedNodes(nodes fit.Nodes) []string {
	var reasons []string
	for _, resource := range r.Resources {
		reasons = append(reasons, r.askAllocators(&resource, nodes.Where(resource.Unverified))...)
	}
	byCause := map[string][]string{}
	for _, node := range nodes {
		if cause := r.Cluster.Nodes[node].Unverified; cause != "" && r.Resources.PodsThatFit(node, fit.Empty) > 0 {
			byCause[cause] = append(byCause[cause], r.nodeName(node))
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		reasons = append(reasons, fmt.Sprintf("What %s %s is unverified: %s %s.", wording.Few(byCause[cause]), wording.Agree(len(byCause[cause]), "holds", "hold"),
			wording.Agree(len(byCause[cause]), "it", "each"), cause))
	}
	return reasons
}

// leftOut names the nodes that are in no count of a spec that fits, because they could not be checked.
func (r explainer) leftOut() []string {
	if r.OnNodes[fit.Empty] == r.OnNodes[fit.EmptyAtMost] {
		return nil
	}
	nodes := r.Cluster.Where(func(node int) bool { counts := r.CountsOn(node); return counts[fit.Empty] < counts[fit.EmptyAtMost] })
	return append(r.uncheckedNodes(nodes), "The counts leave out "+wording.Counted(len(nodes), "such node")+".")
}

// askAllocators has each allocator explain those of the nodes on which it owns the resource.
func (r explainer) askAllocators(resource *fit.ResourceRequest, nodes fit.Nodes) []string {
	var owners []fit.Allocator
	owned := map[fit.Allocator][]*fit.Node{}
	for _, node := range nodes {
		if owner := resource.Owner(node); owner != nil {
			if owned[owner] == nil {
				owners = append(owners, owner)
			}
			owned[owner] = append(owned[owner], &r.Cluster.Nodes[node])
		}
	}
	reasons := make([]string, len(owners))
	for i, owner := range owners {
		reasons[i] = owner.Explain(owned[owner], resource.Key, &r.Request)
	}
	return reasons
}

// explainLimits gives the reason of each rule that refuses, with the size that would pass where there is one.
func (r explainer) explainLimits() []string {
	var reasons []string
	for _, verdict := range r.Verdicts {
		if !verdict.Refuses(r.Request.MinInstances) || verdict.Redundant {
			continue
		}
		var promise string
		if len(verdict.Largest) > 0 && reasons == nil {
			smaller := explainer{suggest.WithinLimits(r.Result)}
			if changes := r.changesTo(smaller.Demand); len(changes) > 0 && smaller.Status.Passes() {
				promise = smaller.promise("", changes...)
			}
		}
		// A rule with no step is part of the spec itself, so its advice is the same as the promise.
		if promise != "" && verdict.Step == "" {
			verdict.Advice = ""
		}
		reasons = append(reasons, sentences(verdict.Reason, promise, verdict.Advice))
	}
	return reasons
}

// sentences joins texts, of which one may be empty or end a table.
func sentences(texts ...string) (joined string) {
	for _, text := range texts {
		if text = strings.TrimLeft(text, " "); text != "" && joined != "" && !strings.HasSuffix(joined, "\n") {
			joined += " "
		}
		joined += text
	}
	return joined
}

// explainLimit says what keeps a spec that fits below what the nodes hold.
func (r explainer) explainLimit() (reasons []string) {
	scenarios := []fit.Scenario{fit.Empty, fit.Now}
	if r.Status == fit.Declared {
		scenarios = []fit.Scenario{fit.Scaled}
	}
	for _, scenario := range scenarios {
		if limit := r.LimitIn(scenario); limit != nil {
			reasons = append(reasons, limit.Reason)
		}
	}
	return reasons
}

// isAllocated reports whether an allocator hands the resource out on any node, in place of its allocatable.
func (r explainer) isAllocated(resource *fit.ResourceRequest) bool {
	return resource.Owners() != nil && len(r.Cluster.Where(func(node int) bool { return resource.Owner(node) != nil && !resource.Supply[node].Exists() })) > 0
}

// remarks gives the verdicts that are to be shown in one way.
func (r explainer) remarks(show fit.Show) (reasons []string) {
	for _, verdict := range r.Verdicts {
		if verdict.Show == show {
			reasons = append(reasons, verdict.Reason)
		}
	}
	return reasons
}

// warnings also names the nodes that the scheduler may pick, and where the pod would then fail.
func (r explainer) warnings() []string {
	reasons := r.remarks(fit.AsWarning)
	for _, other := range r.OtherNamespaces {
		reasons = append(reasons, explainer{other}.remarks(fit.AsWarning)...)
	}
	for _, resource := range r.Resources {
		if resource.Owners() == nil || r.Status == fit.NoFit {
			continue
		}
		traps := r.Cluster.Where(func(node int) bool {
			return resource.Allocation(node).FailsAfterBinding && r.Filters[node].Usable() && !slices.ContainsFunc(r.Resources, func(other fit.ResourceRequest) bool {
				return other.Supply[node].Room < other.Amount
			})
		})
		for _, reason := range r.askAllocators(&resource, traps) {
			reasons = append(reasons, "The scheduler may pick nodes where the pod would then fail. They are not counted. "+reason)
		}
	}
	return reasons
}

// explainRefusals has the allocators say why they serve no pod on these nodes, with an amount that one would serve.
func (r explainer) explainRefusals(nodes fit.Nodes) []string {
	var reasons []string
	nearest := spec.Amounts{}
	for _, resource := range r.Resources {
		refused := nodes.Where(resource.Refused)
		reasons = append(reasons, r.askAllocators(&resource, refused)...)
		for _, node := range refused {
			nearest[resource.Key] = max(nearest[resource.Key], resource.Allocation(node).Nearest)
		}
	}
	if reasons = distinct(reasons); reasons != nil {
		changed := r.retry(func(d *spec.Demand) {
			for key, amount := range nearest.Minus(nil) {
				d.Requests[key] = amount * min(d.Requests[key], 1)
			}
		})
		if changes := r.changesTo(changed.Demand); len(changes) > 0 && changed.Status.Passes() {
			reasons[0] += " " + changed.promise("", changes...)
		}
	}
	return reasons
}
