package manifest

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

func (o *Object) isScaledObject() bool { return o.Is("ScaledObject.keda.sh") }

// madeAutoscaler is the one that KEDA makes for a ScaledObject. KEDA itself scales between 0 and 1.
func (o *Object) madeAutoscaler(namespace string) ([]inventory.Edit, error) {
	var scaled struct {
		Spec struct {
			Target inventory.OwnerReference `json:"scaleTargetRef"`
			Least  *int64                   `json:"minReplicaCount"`
			Idle   *int64                   `json:"idleReplicaCount"`
		} `json:"spec"`
	}
	if err := o.decode(&scaled); err != nil {
		return nil, err
	}
	target := scaled.Spec.Target
	target.APIVersion, target.Kind = cmp.Or(target.APIVersion, "apps/v1"), cmp.Or(target.Kind, kinds.Deployment)
	made := &inventory.Autoscaler{Meta: o.metaAs(inventory.AutoscalerKind, namespace)}
	made.Name = "keda-hpa-" + made.Name
	made.Spec.Target, made.Spec.MinReplicas = target, scaled.Spec.Least
	annotations := o.Applied(namespace).Annotations
	isPaused := annotations["autoscaling.keda.sh/paused"] == "true" || annotations["autoscaling.keda.sh/paused-replicas"] == "0"
	made.RaisesFromZero = ptr.Deref(scaled.Spec.Least, 0) > 0 && scaled.Spec.Idle == nil && !isPaused
	return []inventory.Edit{inventory.Put(inventory.AutoscalerKind, made, o.Where())}, nil
}
