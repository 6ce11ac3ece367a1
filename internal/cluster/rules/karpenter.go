package rules

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// karpenter gives a pool the taints, labels and limits of the NodePool that its label names.
type karpenter struct {
	objects *inventory.Inventory
	byName  map[string]*inventory.NodePool
	budgets map[string]*fit.PoolBudget
	// isListedInPart has those that allow more machine types than they have pools.
	isListedInPart map[string]bool
	// hasPools is set once a pool has such a NodePool.
	hasPools bool
}

// nodesKey is how a NodePool limits the number of its nodes.
const nodesKey = "nodes"

func newKarpenter(objects *inventory.Inventory) *karpenter {
	return &karpenter{
		objects:        objects,
		byName:         objects.NodePools.ByID(),
		budgets:        map[string]*fit.PoolBudget{},
		isListedInPart: map[string]bool{},
	}
}

func (k *karpenter) apply(pool *fit.Pool) {
	node := &pool.Node
	object := reason.Ref{Kind: "NodePool", Name: node.Labels[inventory.NodePoolLabel]}
	switch found, missing := k.byName[object.Name], k.objects.Missing(inventory.NodePoolKind); {
	case object.Name == "":
	case found == nil && missing != nil:
		node.Unverified = reason.NotRead{Object: object, Gap: missing}
	case found == nil:
		node.Unverified = reason.NotFound{Object: object, Existing: inventory.Names(k.objects.NodePools.Items)}
	case found.Unreadable != "":
		node.Unverified = found.NotRead(object.Kind)
	default:
		k.hasPools = true
		if refusal := launch(pool, found); refusal != nil {
			pool.MaxNew, pool.Bound = 0, refusal
			return
		}
		k.limit(pool, found)
	}
}

// launch makes the pool's node what the NodePool would. It says why the NodePool launches no such node, or is nil.
func launch(pool *fit.Pool, from *inventory.NodePool) reason.Cause {
	node, template := &pool.Node, from.Spec.Template
	if labels.Conflicts(template.Metadata.Labels, node.Labels) {
		return reason.NodePoolDisallows{NodePool: from.Name, Gives: template.Metadata.Labels}
	}
	node.Labels = labels.Merge(template.Metadata.Labels, node.Labels)
	node.StartupTaints = template.Spec.StartupTaints.Typed()
	for _, taint := range template.Spec.Taints.Typed() {
		if !slices.Contains(node.Taints, taint) {
			node.Taints = append(slices.Clip(node.Taints), taint)
		}
	}
	*node = node.AsNew()
	for _, requirement := range template.Spec.Requirements {
		value, labelled := node.Labels[requirement.Key]
		if !labelled && requirement.Operator == corev1.NodeSelectorOpIn && len(requirement.Values) == 1 {
			node.Labels[requirement.Key] = requirement.Values[0]
		} else if labelled && !inventory.Allows(requirement, value) {
			return reason.NodePoolDisallows{NodePool: from.Name, Key: requirement.Key, Value: value}
		}
	}
	choose, isOpen := pool.Choose, pool.IsOpen
	pool.Choose = func(asked []corev1.NodeSelectorRequirement) map[string]string {
		if choose == nil {
			return chooseLabels(from, asked)
		}
		return labels.Merge(chooseLabels(from, asked), choose(asked))
	}
	if isOpen != nil {
		// Karpenter picks a value that suits the pod for these.
		pool.IsOpen = func(key string) bool { return isOpen(key) && (!defines(from, key) || IsMachineLabel(key)) }
	}
	if from.Spec.Replicas != nil {
		return reason.NodePoolFixed{NodePool: from.Name}
	}
	return nil
}

func (k *karpenter) limit(pool *fit.Pool, from *inventory.NodePool) {
	pool.Budget, pool.Cost[nodesKey] = k.budget(from), 1
	left := pool.Budget.Left
	var tightest string
	for _, key := range left.Keys() {
		if pool.Cost[key] > 0 && (tightest == "" || left[key]/pool.Cost[key] < left[tightest]/pool.Cost[tightest]) {
			tightest = key
		}
	}
	if tightest != "" && pool.MostNew() < pool.MaxNew {
		pool.Bound = reason.NodePoolLimit{NodePool: from.Name, Key: tightest, Left: left[tightest], Cost: pool.Cost[tightest]}
	}
	// One with no conditions has not been applied yet.
	switch conditions := from.Status.Conditions; {
	case from.Deleted != "":
		pool.MaxNew = 0
		pool.Bound = reason.NodePoolNotReady{NodePool: from.Name, State: "being deleted"}
	case len(conditions) > 0 && conditions.Find("Ready", corev1.ConditionTrue) == nil:
		pool.Node.NotReady = true
		pool.Bound = reason.NodePoolNotReady{NodePool: from.Name, State: "not Ready"}
	}
}

// budget is the NodePool's limits, less the capacity of its nodes.
func (k *karpenter) budget(pool *inventory.NodePool) *fit.PoolBudget {
	capacity := func(nodes []*inventory.Node) (sum spec.Amounts) {
		for _, node := range nodes {
			if node.Labels[inventory.NodePoolLabel] == pool.Name {
				own := spec.AmountsOf(node.Allocatable())
				maps.Copy(own, spec.AmountsOf(node.Status.Capacity))
				sum = sum.Plus(own).Plus(spec.Amounts{nodesKey: 1})
			}
		}
		return sum
	}
	if k.budgets[pool.Name] == nil {
		// The status also counts nodes that have not joined yet.
		left := spec.AmountsOf(pool.Spec.Limits)
		listed := capacity(k.objects.Nodes.Items)
		reported := spec.AmountsOf(pool.Status.Resources).Minus(capacity(k.objects.RemovedNodes))
		for key := range left {
			left[key] -= max(listed[key], reported[key])
		}
		k.budgets[pool.Name] = &fit.PoolBudget{Left: left}
	}
	return k.budgets[pool.Name]
}
