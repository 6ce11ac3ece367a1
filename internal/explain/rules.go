package explain

import (
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/suggest"
)

// unchecked has a sentence for each part of the demand that a rule could not answer for.
func (r explainer) unchecked() []string {
	var reasons []string
	for _, verdict := range r.Verdicts {
		if verdict.Unverified {
			reasons = append(reasons, verdict.Reason)
		}
	}
	for _, resource := range r.Resources {
		nodes := r.Cluster.Where(func(node int) bool { return r.Filters[node].Usable() && resource.Unverified(node) })
		reasons = append(reasons, r.askAllocators(&resource, nodes)...)
	}
	return reasons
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
		reasons[i] = owner.Explain(owned[owner], resource.Key, r.Request)
	}
	return reasons
}

// explainLimits gives the reason of each rule that refuses, with the size that would pass where there is one.
func (r explainer) explainLimits() []string {
	var reasons []string
	for _, verdict := range r.Verdicts {
		if !verdict.Refuses(r.Request.MinInstances) {
			continue
		}
		advice := verdict.Advice
		smaller := r.retry(func(d *spec.Demand) { suggest.ShrinkTo(d, verdict.Largest) })
		if changes := r.changesTo(smaller.Demand); len(changes) > 0 && smaller.Status.Passes() {
			advice = smaller.promise("", changes...)
		}
		reasons = append(reasons, strings.TrimSpace(verdict.Reason+" "+advice))
	}
	return reasons
}

// isAllocated reports whether an allocator hands the resource out on any node.
func (r explainer) isAllocated(resource *fit.ResourceRequest) bool {
	return len(r.Cluster.Where(func(node int) bool { return resource.Owner(node) != nil })) > 0
}

// changesToPod says what the rules have added to the spec.
func (r explainer) changesToPod() []string {
	var reasons []string
	for _, verdict := range r.Verdicts {
		if verdict.ChangesPod {
			reasons = append(reasons, verdict.Reason)
		}
	}
	return reasons
}
