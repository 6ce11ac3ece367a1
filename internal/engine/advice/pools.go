package advice

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

func (r explainer) explainDeclared() Paragraph {
	pools := r.GrowingPools().Where(func(node int) bool { return r.CountsOn(node)[fit.Scaled] > 0 })
	text := "The nodes that exist hold " + r.Pods(r.MaxInstances) + ". "
	switch {
	case len(pools) == 0:
		text += "A queue admits more only once a declared pool has grown, which these pods do not make it do."
	case !slices.ContainsFunc(pools, func(node int) bool { pool := r.Cluster.Nodes[node].Pool; return !pool.Template || pool.Bound != nil }):
		text += "It fits a node of node_templates, so jobs will wait for the autoscaler."
	default:
		text += "The rest depends on nodes that are only declared, and on the cloud having them to give:\n" +
			r.describePools(pools) + "Jobs will wait for the autoscaler."
	}
	return plain(text)
}

// explainBoundPools is for pools whose nodes would hold the pod, and that cannot add enough of them.
func (r explainer) explainBoundPools(pools fit.Nodes) Paragraph {
	finding := plain(r.Say("With every pool at its maximum, usable nodes hold %s, and {min_instances} is %d:\n%s",
		r.Pods(r.OnNodes()[fit.ScaledAtMost]), r.Wanted, r.describePools(pools)))
	if fewer := r.fewer(max(r.Counts[fit.ScaledAtMost], 1)); fewer.Text != "" {
		return finding.and(fewer, plain("For more, let a pool grow further."))
	}
	return finding.and(advice("Let a pool grow further."))
}

func (r explainer) describePools(pools fit.Nodes) string {
	lines := make([]string, len(pools))
	for i, node := range pools {
		count := "any number of nodes"
		if added := r.NewNodes(node); added < fit.Unbounded {
			count = wording.Counted(added, "node")
		}
		lines[i] = fmt.Sprintf("%s can add %s, with %s on each.", r.nodeName(node), count, r.Pods(r.Resources.PodsThatFit(node, fit.Empty)))
		if bound := r.Cluster.Nodes[node].Pool.Bound; bound != nil {
			lines[i] += " " + r.word(bound).Text
		}
	}
	return wording.Indented(lines)
}

// sizing says what was taken off the machines of the pools that the pod selects.
func (r explainer) sizing() Paragraphs { return sizingOf(r.OnEachNode, r.Voice) }

func sizingOf(on *fit.OnEachNode, voice reason.Voice) (reasons Paragraphs) {
	for node, filter := range on.Filters {
		pool := on.Cluster.Nodes[node].Pool
		if pool == nil || pool.Sizing == nil || !filter.Eligible() || !on.Resources.Exist(node) {
			continue
		}
		// Of an autoscaler's many machines, the size matters only for one that may or may not hold the pod.
		if !pool.IsOneOfMany || on.NewNodes(node) > 0 && on.Resources.PodsThatFit(node, fit.Empty) == 0 {
			reasons = append(reasons, worded(pool.Sizing, voice, Paragraph{}))
		}
	}
	return reasons
}
