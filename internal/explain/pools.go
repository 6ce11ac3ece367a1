package explain

import (
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

func (r explainer) explainDeclared() string {
	pools := r.GrowingPools().Where(func(node int) bool { return r.CountsOn(node)[fit.Scaled] > 0 })
	text := fmt.Sprintf("The nodes that exist hold %s. ", wording.Counted(r.MaxInstances, "instance"))
	if len(pools) == 0 {
		return text + "A queue admits more only once a declared pool has grown, which these pods do not make it do."
	}
	if !slices.ContainsFunc(pools, func(node int) bool { pool := r.Cluster.Nodes[node].Pool; return !pool.Template || pool.Bound != "" }) {
		return text + "It fits a node of node_templates, so jobs will wait for the autoscaler."
	}
	return text + "The rest depends on nodes that are only declared, and on the cloud having them to give:\n" + r.describePools(pools) + "Jobs will wait for the autoscaler."
}

// explainBoundPools is for pools whose nodes would hold the pod, and that cannot add enough of them.
func (r explainer) explainBoundPools(pools fit.Nodes) string {
	text := fmt.Sprintf("With every pool at its maximum, usable nodes hold %s, and min_instances is %d:\n%s",
		wording.Counted(r.OnNodes[fit.ScaledAtMost], "instance"), r.Request.MinInstances, r.describePools(pools))
	if fewer := (explainer{r.RetryWith(max(r.Counts[fit.ScaledAtMost], 1))}); fewer.Status.Passes() {
		return text + fewer.promise("", fmt.Sprint("min_instances = ", fewer.Request.MinInstances)) + " For more, let a pool grow further."
	}
	return text + "Let a pool grow further."
}

func (r explainer) describePools(pools fit.Nodes) string {
	lines := make([]string, len(pools))
	for i, node := range pools {
		count := "any number of nodes"
		if added := r.NewNodes(node); added < fit.Unbounded {
			count = wording.Counted(added, "node")
		}
		lines[i] = sentences(fmt.Sprintf("%s can add %s, with %s on each.", r.nodeName(node), count,
			wording.Counted(r.Resources.PodsThatFit(node, fit.Empty), "instance")), r.Cluster.Nodes[node].Pool.Bound)
	}
	return wording.Indented(lines)
}
