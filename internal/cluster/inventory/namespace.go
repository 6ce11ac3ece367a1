package inventory

import (
	"cmp"
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Namespace is what the check reads of one.
type Namespace struct {
	NamespaceMeta `json:"metadata"`
	Status        struct {
		Phase corev1.NamespacePhase `json:"phase,omitzero"`
	} `json:"status,omitzero"`
	// droppedLabels is for an edit.
	droppedLabels []string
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

// Enforces is its level of Pod Security. Labels that are not valid give the strictest, as they do in the server.
func (n *Namespace) Enforces() api.LevelVersion {
	open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	levels, _ := api.PolicyToEvaluate(n.Labels, api.Policy{Enforce: open, Audit: open, Warn: open})
	return levels.Enforce
}

// ServiceAccount is only its name.
type ServiceAccount struct {
	Meta `json:"metadata"`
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

// Defaults are a container's, completed as the API server does when it stores a LimitRange.
func (r *LimitRange) Defaults() (requests, limits spec.Amounts) {
	requests, limits = spec.Amounts{}, spec.Amounts{}
	for _, item := range r.Spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for _, list := range []corev1.ResourceList{item.Min, item.Max, item.Default, item.DefaultRequest} {
			maps.Copy(requests, spec.AmountsOf(list))
		}
		for _, list := range []corev1.ResourceList{item.Max, item.Default} {
			maps.Copy(limits, spec.AmountsOf(list))
		}
	}
	return requests, limits
}

// RuntimeClass is what the check reads of one.
type RuntimeClass struct {
	Meta       `json:"metadata"`
	Handler    string            `json:"handler,omitzero"`
	Overhead   nodev1.Overhead   `json:"overhead,omitzero"`
	Scheduling nodev1.Scheduling `json:"scheduling,omitzero"`
}

// PriorityClass is what the check reads of one.
type PriorityClass struct {
	Meta             `json:"metadata"`
	Value            int64                   `json:"value"`
	GlobalDefault    bool                    `json:"globalDefault,omitzero"`
	PreemptionPolicy corev1.PreemptionPolicy `json:"preemptionPolicy,omitzero"`
}

// DefaultClass is that of a pod which names none, or nil. Of several, it is the lowest.
func (i *Inventory) DefaultClass() (found *PriorityClass) {
	for _, class := range i.PriorityClasses.Items {
		if class.GlobalDefault && (found == nil || cmp.Or(cmp.Compare(class.Value, found.Value), cmp.Compare(class.Name, found.Name)) < 0) {
			found = class
		}
	}
	return found
}

// PriorityOf is the pod's own, or else that of its class. It is 0 for a class that is not there.
func (i *Inventory) PriorityOf(pod *corev1.PodSpec) int32 {
	switch {
	case pod.Priority != nil:
		return *pod.Priority
	case pod.PriorityClassName == "system-cluster-critical":
		return criticalPriority
	case pod.PriorityClassName == "system-node-critical":
		return criticalPriority + 1000
	}
	return int32(min(i.classOf(pod).Value, math.MaxInt32))
}

// MayPreempt reports whether the policy of a pod, or else of its class, lets it take the room of others.
func (i *Inventory) MayPreempt(pod *corev1.PodSpec) bool {
	return ptr.Deref(pod.PreemptionPolicy, i.classOf(pod).PreemptionPolicy) != corev1.PreemptNever
}

func (i *Inventory) classOf(pod *corev1.PodSpec) *PriorityClass {
	for _, class := range i.PriorityClasses.Items {
		if class.Name == pod.PriorityClassName {
			return class
		}
	}
	if class := i.DefaultClass(); class != nil && pod.PriorityClassName == "" {
		return class
	}
	return &PriorityClass{}
}
