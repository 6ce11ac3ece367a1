package inventory

import (
	corev1 "k8s.io/api/core/v1"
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
