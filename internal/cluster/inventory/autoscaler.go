package inventory

import (
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Autoscaler is what the check reads of a HorizontalPodAutoscaler.
type Autoscaler struct {
	Meta `json:"metadata"`
	Spec struct {
		Target      OwnerReference `json:"scaleTargetRef"`
		MinReplicas *int64         `json:"minReplicas,omitzero"`
	} `json:"spec"`
	// RaisesFromZero is set for KEDA's, with a minimum. Kubernetes' own leaves a workload at 0 alone.
	RaisesFromZero bool `json:"-"`
}

// Floor is the fewest replicas of a workload that has any.
func (a *Autoscaler) Floor() int64 { return max(ptr.Deref(a.Spec.MinReplicas, 1), 1) }

// Raise is the replicas that it leaves at least, of a workload that had so many. A nil Autoscaler leaves them as they are.
func (a *Autoscaler) Raise(replicas int64) int64 {
	if a == nil || replicas == 0 && !a.RaisesFromZero {
		return replicas
	}
	return max(replicas, a.Floor())
}

// AutoscalersByTarget has one for each workload.
func (i *Inventory) AutoscalersByTarget() map[reason.Ref]*Autoscaler {
	byTarget := map[reason.Ref]*Autoscaler{}
	for _, autoscaler := range i.Autoscalers.Items {
		byTarget[i.RefOf(autoscaler.Namespace, autoscaler.Spec.Target)] = autoscaler
	}
	return byTarget
}
