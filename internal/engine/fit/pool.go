package fit

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// NewHostname is the hostname label of a node that is not there yet. It is no valid label value.
const NewHostname = "(a new node)"

// A Pool stands for nodes that are not there yet.
type Pool struct {
	// Node is what each of them will look like.
	Node Node
	// Template is set for a saved node, and not for a node_pool.
	Template bool
	// MaxNew is how many can be added, or Unbounded.
	MaxNew int64
	// Budget may be shared with other pools. Each new node takes its Cost from it.
	Budget *PoolBudget
	Cost   spec.Amounts
	// Bound is what sets MaxNew and Budget. It is nil where nothing does.
	Bound reason.Cause
	// Advertised is the machine's size, where the pool states it.
	Advertised spec.Amounts
	// Sizing says how the node's room was worked out. It is nil where it was given.
	Sizing reason.Cause
	// Choose gives the labels whose values the autoscaler leaves to the pod, given what the pod asks. It may be nil.
	Choose func([]corev1.NodeSelectorRequirement) map[string]string
}

// LabelsFor is the labels that a new node would have, were it launched for a pod with that selection.
func (n *Node) LabelsFor(selection spec.Selection) map[string]string {
	if n.Pool == nil || n.Pool.Choose == nil {
		return n.Labels
	}
	return labels.Merge(n.Pool.Choose(append(RequirementsOf(selection), selection.NodeRequirements()...)), n.Labels)
}

// PoolBudget is what new nodes may have in all.
type PoolBudget struct{ Left spec.Amounts }

// NewNodes is how many nodes the pool can add, given what is left of its budget.
func (p *Pool) NewNodes(left spec.Amounts) int64 {
	count := p.MaxNew
	for key, amount := range left {
		if p.Cost[key] > 0 {
			count = min(count, max(amount, 0)/p.Cost[key])
		}
	}
	return count
}

// MostNew is how many nodes the pool can add if no other pool grows.
func (p *Pool) MostNew() int64 { return p.NewNodes(cmp.Or(p.Budget, &PoolBudget{}).Left) }
