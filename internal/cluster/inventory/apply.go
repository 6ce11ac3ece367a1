package inventory

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Apply gives the inventory as the server and its controllers would leave it, before any stopped pod is placed again.
// It changes neither the inventory nor the edits.
func (i *Inventory) Apply(edits []Edit) (after *Inventory, stopped []Stop) {
	a := &application{before: i, Inventory: i.Copy(), nodes: map[string]Edit{}, deleted: map[reason.Ref]Edit{}}
	byKind := map[*Kind][]Edit{}
	for _, edit := range edits {
		byKind[edit.Kind] = append(byKind[edit.Kind], edit)
	}
	for kind, own := range byKind {
		if kind != NodeKind && kind != PodKind {
			a.editObjects(kind, own)
		}
	}
	a.editNodes(byKind[NodeKind])
	a.editPods(byKind[PodKind])
	a.reconcileDaemonSets(byKind[DaemonSetKind])
	a.releaseDevices()
	counted := slices.DeleteFunc(slices.Clone(a.stopped), func(stop Stop) bool { return stop.IsPlanned })
	a.Removed = slices.Concat(a.Removed, counted)
	return a.Inventory, a.stopped
}

// application is an Apply that is under way.
type application struct {
	before *Inventory
	*Inventory
	// nodes has the edit that bears most on each node's pods.
	nodes map[string]Edit
	// deleted has the controllers and the namespaces that are gone.
	deleted map[reason.Ref]Edit
	stopped []Stop
}

func (a *application) editObjects(kind *Kind, edits []Edit) {
	a.open(kind).edit(edits)
	for _, edit := range edits {
		ref := edit.Object.Ref(kind.Title())
		if kind != NamespaceKind { // One that is made again is empty.
			delete(a.deleted, ref)
		}
		if edit.isDelete() && (kind.controls != nil && kind != DaemonSetKind || kind == NamespaceKind) {
			a.deleted[ref] = edit
		}
	}
}

func (a *application) editNodes(edits []Edit) {
	if edits == nil {
		return
	}
	nodes := a.Nodes.ByID()
	var puts []Edit
	for _, edit := range edits {
		name := edit.Object.Name
		earlier, isEdited := a.nodes[name]
		switch live := nodes[name]; {
		case edit.After != nil:
			nodes[name] = edit.After.(*Node)
		case live == nil:
			continue
		case edit.Patch != nil:
			nodes[name] = edit.Patch.applyTo(live)
			nodes[name].IsDrained = live.IsDrained || !live.Spec.Unschedulable && nodes[name].Spec.Unschedulable || edit.Evicts
		default:
			a.RemovedNodes = append(slices.Clip(a.RemovedNodes), live)
			delete(nodes, name)
		}
		if !isEdited || !earlier.Evicts && (edit.Evicts || edit.isDelete()) {
			a.nodes[name] = edit
		}
		if nodes[name] == nil {
			puts = append(puts, Edit{Object: edit.Object})
		} else {
			puts = append(puts, Put(NodeKind, nodes[name], edit.Cause))
		}
	}
	a.Nodes.edit(puts)
}

func (a *application) editPods(edits []Edit) {
	if len(edits)+len(a.nodes)+len(a.deleted) == 0 {
		return
	}
	named := map[[2]string]Edit{}
	for _, edit := range edits {
		named[[2]string{edit.Object.Namespace, edit.Object.Name}] = edit
	}
	fate := a.newFates()
	stops := func(pod *Pod) bool {
		stop, isStopped := Stop{Pod: pod}, false
		if edit, isNamed := named[[2]string{pod.Namespace, pod.Name}]; isNamed {
			stop.Cause, stop.How, isStopped = edit.Cause, edit.How, true
		} else {
			stop, isStopped = fate(pod)
		}
		if isStopped && !pod.nominated {
			a.stopped = append(a.stopped, stop)
		}
		return isStopped
	}
	a.Pods.Items = slices.DeleteFunc(slices.Clone(a.Pods.Items), stops)
	a.Pods.Waiting.Items = slices.DeleteFunc(slices.Clone(a.Pods.Waiting.Items), stops)
	for _, edit := range edits {
		switch pod, isPut := edit.After.(*Pod); {
		case isPut && pod.Node == "":
			a.Pods.Waiting.Items = append(a.Pods.Waiting.Items, pod)
		case isPut:
			a.Pods.Items = append(a.Pods.Items, pod)
		}
	}
}

// newFates says what becomes of a pod that no edit names.
func (a *application) newFates() func(*Pod) (Stop, bool) {
	var nodes, earlier map[string]*Node
	if len(a.nodes) > 0 {
		nodes, earlier = a.Nodes.ByID(), a.before.Nodes.ByID()
	}
	tolerationsOf := ByTemplate(func(template corev1.PodTemplateSpec) []corev1.Toleration { return template.Spec.Tolerations })
	return func(pod *Pod) (Stop, bool) {
		if edit, how, isDeleted := a.deletionOf(pod); isDeleted {
			return Stop{Pod: pod, Cause: edit.Cause, How: how}, true
		}
		edit, isEdited := a.nodes[pod.Node]
		node := nodes[pod.Node]
		stop := Stop{Pod: pod, Cause: edit.Cause, How: Killed}
		switch {
		case !isEdited:
			return stop, false
		case pod.IsNodeBound() || pod.Terminating:
			stop.How = Deleted
			return stop, node == nil
		case edit.Evicts:
			stop.How = Evicted
			return stop, true
		}
		return stop, node == nil || isTaintedOff(node, earlier[pod.Node], tolerationsOf(pod))
	}
}

func (a *application) deletionOf(pod *Pod) (edit Edit, how StopKind, isDeleted bool) {
	if len(a.deleted) == 0 {
		return edit, how, false
	}
	for _, owner := range pod.Owners {
		if edit, isDeleted = a.deleted[owner]; isDeleted {
			return edit, Deleted, true
		}
	}
	edit, isDeleted = a.deleted[reason.Ref{Kind: NamespaceKind.Name, Name: pod.Namespace}]
	return edit, Orphaned, isDeleted
}

// isTaintedOff reports whether a node has a new NoExecute taint that deletes a pod. A toleration for some seconds only delays that.
func isTaintedOff(node, before *Node, tolerations []corev1.Toleration) bool {
	lasting := lastingTolerations(tolerations)
	earlier := cmp.Or(before, &Node{}).Spec.Taints.Typed()
	return slices.ContainsFunc(node.Spec.Taints.Typed(), func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoExecute && !slices.Contains(earlier, taint) && !fit.Tolerates(lasting, taint)
	})
}

// releaseDevices frees the claims that only stopped pods were using.
func (a *application) releaseDevices() {
	if a.ResourceClaims.Len() == 0 || a.stopped == nil {
		return
	}
	isStopped := map[[2]string]bool{}
	for _, stop := range a.stopped {
		isStopped[[2]string{stop.Namespace, stop.Name}] = true
	}
	a.ResourceClaims.Items = slices.Clone(a.ResourceClaims.Items)
	for n, claim := range a.ResourceClaims.Items {
		users := claim.Status.ReservedFor
		stays := func(user ClaimUser) bool { return !isStopped[[2]string{claim.Namespace, user.Name}] }
		if users != nil && !slices.ContainsFunc(users, stays) {
			a.ResourceClaims.Items[n] = &ResourceClaim{Meta: claim.Meta, Spec: claim.Spec}
		}
	}
}
