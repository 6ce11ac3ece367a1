package inventory

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
)

// Edit is one change to a cluster. Manifests, plans, drains and exclude_nodes only make edits, and nothing else changes an inventory.
type Edit struct {
	Kind   *Kind
	Object Meta
	// After is nil for a delete, and for a patch.
	After Object
	// Patch changes a node that stays.
	Patch *NodePatch
	// Evicts is set where the node's pods are evicted first, as their budgets allow.
	Evicts bool
	// How is for a pod that is taken out.
	How StopKind
	// Cause is the Terraform address, the file and line, or the flag.
	Cause string
}

func (e Edit) isDelete() bool { return e.After == nil && e.Patch == nil }

// Put creates an object, or takes the place of the one of its name.
func Put(kind *Kind, object Object, cause string) Edit {
	return Edit{Kind: kind, Object: object.meta(), After: object, Cause: cause}
}

// Delete takes out an object. That of a controller takes its pods along.
func Delete(kind *Kind, object Object, cause string) Edit {
	return Edit{Kind: kind, Object: object.meta(), Cause: cause}
}

// Interrupt stops a pod that its controller makes again.
func Interrupt(pod *Pod, how StopKind, cause string) Edit {
	return Edit{Kind: PodKind, Object: pod.meta(), How: how, Cause: cause}
}

// Cordon keeps new pods off a node.
func Cordon(node *Node, cause string) Edit {
	return Edit{Kind: NodeKind, Object: node.Meta, Patch: &NodePatch{Unschedulable: new(true)}, Cause: cause}
}

// Drain cordons a node and evicts its pods.
func Drain(node *Node, cause string) Edit {
	edit := Cordon(node, cause)
	edit.Evicts = true
	return edit
}

// NodePatch is a change to a node's labels and taints.
type NodePatch struct {
	DropLabels []string
	Labels     map[string]string
	// DropTaints go by key and effect. DropsAllTaints leaves only Taints.
	DropTaints, Taints []corev1.Taint
	DropsAllTaints     bool
	Unschedulable      *bool
}

func (p *NodePatch) applyTo(live *Node) *Node {
	node := *live
	node.Labels = maps.Clone(node.Labels)
	for _, key := range p.DropLabels {
		delete(node.Labels, key)
	}
	node.Labels = labels.Merge(node.Labels, p.Labels)
	taints := slices.DeleteFunc(node.Spec.Taints.Typed(), func(own corev1.Taint) bool {
		matches := func(other corev1.Taint) bool { return own.MatchTaint(&other) }
		return p.DropsAllTaints || slices.ContainsFunc(slices.Concat(p.DropTaints, p.Taints), matches)
	})
	node.Spec.Taints = TaintsOf(append(taints, p.Taints...))
	node.Spec.Unschedulable = ptr.Deref(p.Unschedulable, node.Spec.Unschedulable)
	return &node
}

// Stop is a pod that edits have taken out.
type Stop struct {
	*Pod
	Cause string
	How   StopKind
	// Supplied has the keys of the cards that its node lost with it.
	Supplied []string
}

// StopKind is how a pod was stopped.
type StopKind int

// The ways.
const (
	// Deleted pods were meant to go, with their controller or in an update.
	Deleted StopKind = iota
	// Killed pods are stopped at once, and Evicted ones as their budgets allow. A controller makes either again.
	Killed
	Evicted
	// Left is a DaemonSet's pod on a node that stays.
	Left
	// Orphaned pods go with their namespace, so nothing makes them again.
	Orphaned
)

// IsInterrupted is for a pod that was meant to go on running.
func (s Stop) IsInterrupted() bool {
	return (s.How == Killed || s.How == Evicted) && !s.Terminating && !s.IsNodeBound()
}

// IsNamedIn reports whether a message names the edit's object.
func (e Edit) IsNamedIn(message string) bool {
	return strings.Contains(message, e.Object.Ref(e.Kind.Name).String())
}

// Differences gives whether an edit has left its object other than it was in an earlier inventory.
// Of new objects that is so only for those that act on pods which do not name them.
func (i *Inventory) Differences(earlier *Inventory) func(Edit) bool {
	type listOf struct {
		*Inventory
		*Kind
	}
	var lists lazy.Memo[listOf, map[string]Object]
	find := func(objects *Inventory, edit Edit) Object {
		return lists.Get(listOf{objects, edit.Kind}, func() map[string]Object {
			byID := map[string]Object{}
			for _, object := range edit.Kind.In(objects).Sorted() {
				byID[object.meta().ID()] = object
			}
			return byID
		})[edit.Object.ID()]
	}
	return func(edit Edit) bool {
		was, is := find(earlier, edit), find(i, edit)
		if class, isClass := is.(*PriorityClass); isClass && was == nil {
			return class.GlobalDefault
		}
		if was == nil {
			return is != nil && slices.Contains([]*Kind{ResourceQuotaKind, LimitRangeKind, DeviceTaintRuleKind}, edit.Kind)
		}
		return !bytes.Equal(encoded(was), encoded(is))
	}
}

func encoded(object Object) []byte {
	text, _ := Marshal(object) // A snapshot holds every object in this form.
	return text
}
