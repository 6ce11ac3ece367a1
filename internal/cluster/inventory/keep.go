package inventory

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
)

// An overlay is an object of which applying leaves a part as the server has it, such as its status.
type overlay interface{ over(live Object) Object }

func (q *ResourceQuota) over(live Object) Object {
	applied := *q
	applied.Status.Used = live.(*ResourceQuota).Status.Used
	applied.Status.Hard = nil // The controller copies the spec within seconds.
	return &applied
}

func (n *Namespace) over(live Object) Object {
	applied, was := *n, live.(*Namespace)
	kept := maps.Clone(was.Labels)
	maps.DeleteFunc(kept, func(key, _ string) bool { return slices.Contains(n.droppedLabels, key) })
	applied.Labels, applied.Status, applied.droppedLabels = labels.Merge(kept, n.Labels), was.Status, nil

	applied.Annotations = cmp.Or(n.Annotations, was.Annotations)
	return &applied
}

// Its conditions are left out, since Kueue works them out again.
func (q *ClusterQueue) over(live Object) Object {
	applied := *q
	applied.Status.FlavorsReservation = live.(*ClusterQueue).Status.FlavorsReservation
	return &applied
}

func (q *VolcanoQueue) over(live Object) Object {
	applied := *q
	applied.Status = live.(*VolcanoQueue).Status
	return &applied
}

func (q *KAIQueue) over(live Object) Object {
	applied := *q
	applied.Status = live.(*KAIQueue).Status
	return &applied
}

func (p *NodePool) over(live Object) Object {
	applied := *p
	applied.Status = live.(*NodePool).Status
	return &applied
}

func (c *StorageClass) over(live Object) Object {
	applied := *c
	applied.Created = live.(*StorageClass).Created
	return &applied
}

// What places a claim or a volume cannot be edited.
func (*VolumeClaim) over(live Object) Object   { return live }
func (*Volume) over(live Object) Object        { return live }
func (*ResourceClaim) over(live Object) Object { return live }

func (b *DisruptionBudget) over(live Object) Object {
	applied := *b
	if was := live.(*DisruptionBudget); equality.Semantic.DeepEqual(was.Spec.Selector, b.Spec.Selector) {
		applied.Status = was.Status
	}
	return &applied
}

// Relabel is the edit that takes some labels off a namespace, and then gives it others.
func (n *Namespace) Relabel(dropped []string, added map[string]string, cause string) Edit {
	patch := *n
	patch.Labels, patch.droppedLabels = added, dropped
	return Put(NamespaceKind, &patch, cause)
}
