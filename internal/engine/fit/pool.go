package fit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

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
	// Noun is what messages call it, where that is not node_pool.
	Noun string
	// Machine is its type, or empty. IsOneOfMany is set where the autoscaler picks among the pools of this name, and nobody has chosen this one.
	Machine     string
	IsOneOfMany bool

	// MaxNew is how many can be added, or Unbounded. Coming is how many of those are added whether or not a pod needs them.
	MaxNew, Coming int64
	// IsOpen picks the labels of which it is not known whether the nodes will have them, or with what value. It may be nil.
	IsOpen func(label string) bool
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
// An open label gets a value that suits the pod.
func (n *Node) LabelsFor(selection spec.Selection) map[string]string {
	if n.Pool == nil || n.Pool.Choose == nil && n.Pool.IsOpen == nil {
		return n.Labels
	}
	asked := append(RequirementsOf(selection), selection.NodeRequirements()...)
	chosen := map[string]string{}
	for _, requirement := range asked {
		if n.hasOpen(requirement.Key) && NeedsLabel(requirement) {
			chosen[requirement.Key] = ValuesOf(requirement)[0]
		}
	}
	if n.Pool.Choose != nil {
		maps.Copy(chosen, n.Pool.Choose(asked))
	}
	return labels.Merge(chosen, n.Labels)
}

func (n *Node) hasOpen(label string) bool {
	_, isKnown := n.Labels[label]
	return !isKnown && n.Pool != nil && n.Pool.IsOpen != nil && n.Pool.IsOpen(label)
}

// openLabelOf is the first open label that a selection asks about, or empty.
func (n *Node) openLabelOf(selection spec.Selection) string {
	if n.Pool == nil || n.Pool.IsOpen == nil {
		return ""
	}
	for _, requirement := range append(RequirementsOf(selection), selection.NodeRequirements()...) {
		if n.hasOpen(requirement.Key) {
			return requirement.Key
		}
	}
	return ""
}

// NeedsLabel reports whether a node must have the label to meet a requirement.
func NeedsLabel(requirement corev1.NodeSelectorRequirement) bool {
	return requirement.Operator != corev1.NodeSelectorOpNotIn && requirement.Operator != corev1.NodeSelectorOpDoesNotExist
}

// ValuesOf lists some values to try on a requirement. If it needs the label, the first meets it.
func ValuesOf(requirement corev1.NodeSelectorRequirement) []string {
	if requirement.Operator == corev1.NodeSelectorOpIn && len(requirement.Values) > 0 {
		return requirement.Values
	}
	bound, err := strconv.Atoi(strings.Join(requirement.Values, ""))
	if err != nil {
		return []string{"any"}
	}
	values := []string{strconv.Itoa(bound - 1), strconv.Itoa(bound), strconv.Itoa(bound + 1)}
	if strings.HasPrefix(string(requirement.Operator), "Gt") {
		slices.Reverse(values)
	}
	return values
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
