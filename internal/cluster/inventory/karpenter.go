package inventory

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
)

// NodePoolLabel names the NodePool that a node belongs to.
const NodePoolLabel = "karpenter.sh/nodepool"

// NodePool is what the check reads of one of Karpenter's.
type NodePool struct {
	DeletableMeta `json:"metadata"`
	Spec          struct {
		Template struct {
			Metadata struct {
				Labels map[string]string `json:"labels,omitempty"`
			} `json:"metadata,omitzero"`
			Spec struct {
				NodeClassRef struct {
					Group string `json:"group,omitzero"`
					Name  string `json:"name,omitzero"`
				} `json:"nodeClassRef,omitzero"`
				Requirements  []corev1.NodeSelectorRequirement `json:"requirements,omitempty"`
				Taints        Taints                           `json:"taints,omitempty"`
				StartupTaints Taints                           `json:"startupTaints,omitempty"`
			} `json:"spec"`
		} `json:"template"`
		Limits   corev1.ResourceList `json:"limits,omitempty"`
		Replicas *int64              `json:"replicas,omitzero"`
	} `json:"spec"`
	Status struct {
		Resources  corev1.ResourceList `json:"resources,omitempty"`
		Conditions Conditions          `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

// HasOtherClass is false where there is no earlier pool, or its source does not name the class.
func (p *NodePool) HasOtherClass(earlier *NodePool) bool {
	if earlier == nil {
		return false
	}
	was := earlier.Spec.Template.Spec.NodeClassRef.Name
	return was != "" && was != p.Spec.Template.Spec.NodeClassRef.Name
}

// Drifted drains and removes the nodes that Karpenter would replace, were a NodePool to become another. after is nil for a delete.
func (i *Inventory) Drifted(name string, after *NodePool, cause string) (edits []Edit) {
	live := i.NodePools.ByID()[name]
	if live == nil {
		return nil
	}
	isAll := after == nil
	var allowed []corev1.NodeSelectorRequirement
	if after != nil {
		was, is := live.Spec.Template, after.Spec.Template
		allowed = is.Spec.Requirements
		was.Spec.Requirements, is.Spec.Requirements = nil, nil
		was.Spec.NodeClassRef.Name = is.Spec.NodeClassRef.Name
		isAll = after.HasOtherClass(live) || !equality.Semantic.DeepEqual(was, is)
	}
	for _, node := range i.NodesMatching(labels.SelectorFromValidatedSet(labels.Set{NodePoolLabel: name})) {
		isDisallowed := slices.ContainsFunc(allowed, func(requirement corev1.NodeSelectorRequirement) bool {
			value, isLabelled := node.Labels[requirement.Key]
			return isLabelled && !Allows(requirement, value)
		})
		if isAll || isDisallowed {
			edits = append(edits, Edit{Kind: NodeKind, Object: node.Meta, Evicts: true, Cause: cause})
		}
	}
	return edits
}

// Allows reports whether a NodePool may launch a node with that value of the requirement's label.
func Allows(requirement corev1.NodeSelectorRequirement, value string) bool {
	number, _ := strconv.Atoi(value)
	bound, _ := strconv.Atoi(strings.Join(requirement.Values, ""))
	listed := slices.Contains(requirement.Values, value)
	allowed, known := map[corev1.NodeSelectorOperator]bool{
		"In": listed, "NotIn": !listed, "DoesNotExist": false, "Gt": number > bound, "Lt": number < bound, "Gte": number >= bound, "Lte": number <= bound,
	}[requirement.Operator]
	return allowed || !known
}
