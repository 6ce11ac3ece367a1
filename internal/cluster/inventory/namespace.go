package inventory

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
)

// Namespace is what the check reads of one.
type Namespace struct {
	NamespaceMeta `json:"metadata"`
	Status        struct {
		Phase corev1.NamespacePhase `json:"phase,omitzero"`
	} `json:"status,omitzero"`
}

// NamespaceMeta is what is kept of a namespace's metadata.
type NamespaceMeta struct {
	Meta
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations struct {
		NodeSelector       string `json:"scheduler.alpha.kubernetes.io/node-selector,omitzero"`
		DefaultTolerations string `json:"scheduler.alpha.kubernetes.io/defaultTolerations,omitzero"`
		AllowedTolerations string `json:"scheduler.alpha.kubernetes.io/tolerationsWhitelist,omitzero"`
		VolcanoQueue       string `json:"scheduling.volcano.sh/queue-name,omitzero"`
	} `json:"annotations,omitzero"`
}

// ResourceQuota is what the check reads of one.
type ResourceQuota struct {
	Meta   `json:"metadata"`
	Spec   corev1.ResourceQuotaSpec   `json:"spec"`
	Status corev1.ResourceQuotaStatus `json:"status,omitzero"`
}

// LimitRange is what the check reads of one.
type LimitRange struct {
	Meta `json:"metadata"`
	Spec corev1.LimitRangeSpec `json:"spec"`
}

// RuntimeClass is what the check reads of one.
type RuntimeClass struct {
	Meta       `json:"metadata"`
	Overhead   nodev1.Overhead   `json:"overhead,omitzero"`
	Scheduling nodev1.Scheduling `json:"scheduling,omitzero"`
}

// PriorityClass is what the check reads of one.
type PriorityClass struct {
	Meta          `json:"metadata"`
	Value         int64 `json:"value"`
	GlobalDefault bool  `json:"globalDefault,omitzero"`
}
