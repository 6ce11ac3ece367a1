package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// karpenter gives a pool the taints, labels and limits of the NodePool that its label names.
type karpenter struct {
	objects *inventory.Inventory
	byName  map[string]*inventory.NodePool
	budgets map[string]*fit.Budget
}

// nodesKey is how a NodePool limits the number of its nodes.
const nodesKey = "nodes"

func newKarpenter(objects *inventory.Inventory) *karpenter {
	return &karpenter{objects, objects.NodePools.ByName(), map[string]*fit.Budget{}}
}

func (k *karpenter) apply(pool *fit.Pool) {
	node := &pool.Node
	name := node.Labels[inventory.NodePoolLabel]
	found := k.byName[name]
	switch {
	case name == "":
		return
	case found == nil:
		node.Unverified = "belongs to the NodePool " + name + ", whose taints and limits were not seen. " + strings.TrimSuffix(cmp.Or(k.objects.Missing(inventory.NodePoolKind).String(),
			"There is no such NodePool yet. "+wording.Nearest(name, inventory.Names(k.objects.NodePools.Items))), ".")
		return
	case found.Unreadable != "":
		node.Unverified = "belongs to the NodePool " + name + ", which cannot be read: " + found.Unreadable
		return
	}
	template := found.Spec.Template
	if labels.Conflicts(template.Metadata.Labels, node.Labels) {
		pool.MaxNew, pool.Bound = 0, fmt.Sprintf("The NodePool %s gives its nodes the labels %s, and this pool has other values. Correct its labels.", name, labels.Set(template.Metadata.Labels))
		return
	}
	node.Labels, node.StartupTaints = labels.Merge(template.Metadata.Labels, node.Labels), template.Spec.StartupTaints.Typed()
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
		} else if labelled && !allows(requirement, value) {
			pool.MaxNew, pool.Bound = 0, fmt.Sprintf("The requirements of the NodePool %s do not allow %s=%s. Add it to them.", name, requirement.Key, value)
			return
		}
	}
	if found.Spec.Replicas != nil {
		pool.MaxNew, pool.Bound = 0, fmt.Sprintf("The NodePool %s has a fixed number of replicas, so pods do not grow it.", name)
		return
	}
	pool.Budget, pool.Cost[nodesKey] = k.budget(found), 1
	var tightest string
	for _, key := range pool.Budget.Left.Keys() {
		if pool.Cost[key] > 0 && (tightest == "" || pool.Budget.Left[key]/pool.Cost[key] < pool.Budget.Left[tightest]/pool.Cost[tightest]) {
			tightest = key
		}
	}
	if tightest != "" && pool.MostNew() < pool.MaxNew {
		pool.Bound = fmt.Sprintf("The limits of the NodePool %s leave %s of %s, and each new node takes %s. For more nodes, raise spec.limits[%[3]q].",
			name, wording.Exactly(tightest, max(pool.Budget.Left[tightest], 0)), tightest, wording.Exactly(tightest, pool.Cost[tightest]))
	}
}

// allows reports whether a NodePool may launch a node with that value of the requirement's label.
func allows(requirement corev1.NodeSelectorRequirement, value string) bool {
	number, _ := strconv.Atoi(value)
	bound, _ := strconv.Atoi(strings.Join(requirement.Values, ""))
	listed := slices.Contains(requirement.Values, value)
	allowed, known := map[corev1.NodeSelectorOperator]bool{
		"In": listed, "NotIn": !listed, "DoesNotExist": false, "Gt": number > bound, "Lt": number < bound, "Gte": number >= bound, "Lte": number <= bound,
	}[requirement.Operator]
	return allowed || !known
}

// budget is the NodePool's limits, less the capacity of its nodes.
func (k *karpenter) budget(pool *inventory.NodePool) *fit.Budget {
	capacity := func(nodes []inventory.Node) (sum spec.Amounts) {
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
		left, listed, reported := spec.AmountsOf(pool.Spec.Limits), capacity(k.objects.Nodes.Items), spec.AmountsOf(pool.Status.Resources).Minus(capacity(k.objects.Excluded))
		for key := range left {
			left[key] -= max(listed[key], reported[key])
		}
		k.budgets[pool.Name] = &fit.Budget{Left: left}
	}
	return k.budgets[pool.Name]
}

// karpenterKeys is for the resources that no instance type lists. Karpenter launches no node for a pod that asks for one.
type karpenterKeys struct{ hami fit.Allocator }

var instanceTypeKeys = []string{
	spec.CPU, spec.Memory, spec.Pods, spec.EphemeralStorage, fit.NVIDIACard, "amd.com/gpu", "aws.amazon.com/neuron", neuronCores,
	"habana.ai/gaudi", "vpc.amazonaws.com/efa", "vpc.amazonaws.com/pod-eni", "vpc.amazonaws.com/PrivateIPv4Address",
}

func (k karpenterKeys) Owns(node *fit.Node, key string) bool {
	if node.Pool == nil || node.Labels[inventory.NodePoolLabel] == "" || !node.Resources[key].Exists() && !k.hami.Owns(node, key) {
		return false
	}
	card, _ := node.Card(key)
	return !slices.Contains(instanceTypeKeys, key) || card.MaxPerPod > 0
}

func (karpenterKeys) Count(node *fit.Node, key string, request *fit.Request) fit.Allocation {
	if !node.Resources[key].Exists() {
		return fit.NotCounted()
	}
	allocation := node.AtMost(key, request)
	allocation.ByAllocatable = allocation.IfHealthy == 0
	allocation.Unverified = !allocation.ByAllocatable
	return allocation
}

func (karpenterKeys) Explain(nodes []*fit.Node, key string, _ *fit.Request) string {
	return fmt.Sprintf("Karpenter launches nodes by what their instance type lists, which leaves out %s as %s has it. It may launch none for this pod, unless a NodeOverlay adds the key.",
		key, wording.Few(fit.NamesOf(nodes)))
}
