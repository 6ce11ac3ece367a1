package manifest

import (
	"cmp"
	"fmt"
	"reflect"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Edits is what applying the object does to the objects that the check reads. It leaves the pods of a workload to the caller,
// but for those of a DaemonSet. namespace serves where the object names none.
func (o *Object) Edits(objects *inventory.Inventory, namespace string) ([]inventory.Edit, error) {
	kind := inventory.FindKind(o.APIVersion, o.Kind)
	if kind == nil && o.kind() != nil {
		return o.madeClaims(objects, namespace), nil
	}
	if o.isScaledObject() {
		return o.madeAutoscaler(namespace)
	}
	if kind == nil || kind == inventory.PodKind || kind == inventory.EventKind {
		return nil, nil
	}
	patch := struct {
		inventory.Meta `json:"metadata"`
	}{o.metaAs(kind, namespace)}
	named, err := jsonpatch.MergePatch(o.json, mustEncode(patch))
	if err == nil && !kind.IsNamespaced {
		named, err = jsonpatch.MergePatch(named, []byte(`{"metadata":{"namespace":null}}`))
	}
	var decoded inventory.Object
	if err == nil {
		decoded, err = kind.Decode(named)
	}
	if err != nil {
		return nil, o.fault("", err.Error())
	}
	edit := inventory.Put(kind, decoded, o.Where())
	switch applied := decoded.(type) {
	case *inventory.Node:
		if objects.Nodes.ByID()[applied.Name] != nil {
			edit.After, edit.Patch = nil, o.patchOf(applied)
		}
	case *inventory.Controller:
		if live := objects.Controllers()[applied.Ref(kind.Name)]; live != nil && o.prior != nil {
			if was, is := o.Digests(live.Digest); was == is {
				return nil, nil
			}
		}
	case *inventory.StorageClass:
		// A plan may spell them otherwise than the cluster does, as where Helm redacts one.
		var was inventory.StorageClass
		isSame := o.prior != nil && inventory.Unmarshal(o.prior.json, &was) == nil && was.Parameters == applied.Parameters
		if live := objects.StorageClasses.ByID()[applied.Name]; live != nil && isSame {
			applied.Parameters = live.Parameters
		}
	case *inventory.NodePool:
		return append(objects.Drifted(applied.Name, applied, edit.Cause), edit), nil
	}
	return []inventory.Edit{edit}, nil
}

// Deletion is what deleting the object does. It is nil for a kind that the check does not read.
func (o *Object) Deletion(objects *inventory.Inventory, namespace string) []inventory.Edit {
	kind := objects.KindOf(o.APIVersion, o.Kind)
	if kind == nil {
		return nil
	}
	edit := inventory.Edit{Kind: kind, Object: o.metaAs(kind, namespace), Cause: o.Where()}
	if kind == inventory.NodePoolKind {
		return append(objects.Drifted(o.Name(), nil, edit.Cause), edit)
	}
	return []inventory.Edit{edit}
}

func (o *Object) metaAs(kind *inventory.Kind, namespace string) inventory.Meta {
	if !kind.IsNamespaced {
		return inventory.Meta{Name: o.Name()}
	}
	return inventory.Meta{Name: o.Name(), Namespace: cmp.Or(o.Metadata.Namespace, namespace)}
}

// patchOf merges a node's labels. Its taints are one list, which a manifest replaces whole.
func (o *Object) patchOf(node *inventory.Node) *inventory.NodePatch {
	var stated struct {
		Spec struct {
			Unschedulable *bool `json:"unschedulable"`
		} `json:"spec"`
	}
	_ = o.decode(&stated) // It has been decoded as a node.
	return &inventory.NodePatch{
		Labels:         node.Labels,
		Taints:         node.Spec.Taints.Typed(),
		DropsAllTaints: node.Spec.Taints != nil,
		Unschedulable:  stated.Spec.Unschedulable,
	}
}

// Misspelt names the fields of an object that the check reads, and that Kubernetes would refuse or ignore.
func (o *Object) Misspelt() (causes []reason.Cause) {
	whole := map[string]reflect.Type{
		inventory.ResourceQuotaKind.Name: reflect.TypeFor[corev1.ResourceQuota](),
		inventory.LimitRangeKind.Name:    reflect.TypeFor[corev1.LimitRange](),
		inventory.BudgetKind.Name:        reflect.TypeFor[policyv1.PodDisruptionBudget](),
		inventory.AutoscalerKind.Name:    reflect.TypeFor[inventory.Autoscaler](),
		inventory.NodeKind.Name:          reflect.TypeFor[corev1.Node](),
	}[o.Kind]
	if whole == nil || inventory.FindKind(o.APIVersion, o.Kind) == nil {
		return nil
	}
	return o.unknownFields(whole)
}

// Applied is what a workload's manifest says of itself, beside its pods.
type Applied struct {
	// Kind is nil for one that is not in the registry.
	Kind *kinds.Kind
	inventory.OwnedMeta
	Annotations map[string]string
	// Replicas is nil where it is left out.
	Replicas, Parallelism *int64
	Schedule, TimeZone    string
	// strategy is a DaemonSet's.
	strategy updateStrategy
}

// UpdatesAtOnce is on how many of its nodes a DaemonSet replaces its pod at a time. It is 0 where it leaves that to others.
// Unlike a Deployment, a DaemonSet rounds both percentages up.
func (a Applied) UpdatesAtOnce(nodes int) int64 {
	if a.strategy.Type == "OnDelete" {
		return 0
	}
	settings := a.strategy.RollingUpdate
	surge, _ := intstr.GetScaledValueFromIntOrPercent(settings.MaxSurge, nodes, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(settings.MaxUnavailable, nodes, true)
	return int64(max(surge, unavailable, 1))
}

// Applied reads what it can. Jobs reports a field of the wrong type.
func (o *Object) Applied(namespace string) Applied {
	var stated struct {
		Metadata struct {
			inventory.OwnedMeta
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Replicas    *int64         `json:"replicas"`
			Parallelism *int64         `json:"parallelism"`
			Schedule    string         `json:"schedule"`
			TimeZone    string         `json:"timeZone"`
			Strategy    updateStrategy `json:"updateStrategy"`
		} `json:"spec"`
	}
	_ = o.decode(&stated)
	stated.Metadata.Namespace = cmp.Or(o.Metadata.Namespace, namespace)
	return Applied{
		Kind:        o.kind(),
		OwnedMeta:   stated.Metadata.OwnedMeta,
		Annotations: stated.Metadata.Annotations,
		Replicas:    stated.Spec.Replicas,
		Parallelism: stated.Spec.Parallelism,
		Schedule:    stated.Spec.Schedule,
		TimeZone:    stated.Spec.TimeZone,
		strategy:    stated.Spec.Strategy,
	}
}

// Digests has that of the object as the cluster has it, and as it will be. It is for a kind in the registry.
// Where Terraform says what it has applied, that stands for the first, since it is spelled as the second is.
func (o *Object) Digests(live inventory.Digest) (was, is inventory.Digest) {
	if o.prior != nil {
		live = inventory.DigestOf(o.kind(), o.prior.json)
	}
	return live, inventory.DigestOf(o.kind(), o.json)
}

// WithReplicas is a copy that states that number.
func (o *Object) WithReplicas(count int64) *Object {
	scaled := *o
	if patched, err := jsonpatch.MergePatch(o.json, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, count)); err == nil {
		scaled.json = patched
	}
	return &scaled
}

// Status is that of an object that was read from a cluster.
func (o *Object) Status() inventory.Status { return inventory.StatusOf(o.json) }
