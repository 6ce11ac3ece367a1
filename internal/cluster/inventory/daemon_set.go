package inventory

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// DaemonTemplate is a DaemonSet's, with the tolerations that its controller adds.
func DaemonTemplate(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	tolerated := []string{
		corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure,
	}
	if template.Spec.HostNetwork {
		tolerated = append(tolerated, corev1.TaintNodeNetworkUnavailable)
	}
	for _, key := range tolerated {
		toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists}
		template.Spec.Tolerations = append(slices.Clip(template.Spec.Tolerations), toleration)
	}
	return template
}

// Daemon is a DaemonSet, ready to be held against nodes.
type Daemon struct {
	*Controller
	Reach

	// Pod gives its pod, which is on no node yet.
	Pod func() *Pod
}

// Daemons lists the cluster's.
func (i *Inventory) Daemons() (daemons []*Daemon) {
	for _, set := range i.DaemonSets() {
		template := DaemonTemplate(set.Spec.Template.Typed())
		daemon := &Daemon{Controller: set, Reach: ReachOf(template.Spec)}
		daemon.Pod = sync.OnceValue(func() *Pod { return i.PodOf(set.Ref(DaemonSetKind.Name), template) })
		daemons = append(daemons, daemon)
	}
	return daemons
}

// NodesOfDaemon lists the nodes that are Ready, and on which a DaemonSet with that template would have a pod.
func (i *Inventory) NodesOfDaemon(template corev1.PodTemplateSpec) []*Node {
	reach := ReachOf(template.Spec)
	return slices.DeleteFunc(slices.Clone(i.Nodes.Items), func(node *Node) bool { return !node.IsReady() || !reach.Reaches(node) })
}

// reconcileDaemonSets does what their controller would, for the DaemonSets and the nodes that were edited.
func (a *application) reconcileDaemonSets(edits []Edit) {
	patched := a.patchedNodes()
	if len(edits)+len(patched) == 0 {
		return
	}
	causes := map[reason.Ref]string{}
	earlier := a.before.controllersOf(DaemonSetKind.controls).ByID()
	for _, edit := range edits {
		was, is := earlier[edit.Object.ID()], edit.After
		if was == nil || is == nil || was.Digest != is.(*Controller).Digest {
			causes[edit.Object.Ref(DaemonSetKind.Name)] = edit.Cause
		}
	}
	daemons := map[reason.Ref]*Daemon{}
	for _, daemon := range a.Daemons() {
		daemons[daemon.Ref(DaemonSetKind.Name)] = daemon
	}
	first := len(a.stopped)
	kept := a.stopDaemonPods(daemons, causes, patched)
	a.startDaemonPods(daemons, causes, patched, kept)
	a.takeCards(a.stopped[first:])
}

// patchedNodes has those that stay, and whose labels or taints an edit may have changed.
func (a *application) patchedNodes() map[string]*Node {
	patched := map[string]*Node{}
	for _, node := range a.Nodes.Items {
		if edit, isEdited := a.nodes[node.Name]; isEdited && !edit.Evicts {
			patched[node.Name] = node
		}
	}
	return patched
}

type daemonOnNode struct {
	daemon reason.Ref
	node   string
}

// stopDaemonPods takes out the pods of each DaemonSet that changes, and those that their node no longer suits. It returns the rest.
func (a *application) stopDaemonPods(
	daemons map[reason.Ref]*Daemon,
	causes map[reason.Ref]string,
	patched map[string]*Node,
) map[daemonOnNode]bool {
	kept := map[daemonOnNode]bool{}
	nodes, earlier := a.Nodes.ByID(), a.before.Nodes.ByID()
	stops := func(pod *Pod) bool {
		ref := pod.Controller()
		daemon, node := daemons[ref], nodes[pod.Node]
		cause, isChanged := causes[ref]
		stop := Stop{Pod: pod, Cause: cause, How: Left}
		switch {
		case ref.Kind != DaemonSetKind.Name:
			return false
		case isChanged && (node == nil || daemon != nil && daemon.Reaches(node)):
			stop.How = Deleted
		case isChanged:
		case patched[pod.Node] != nil && (daemon != nil && !daemon.Selects(node.Name, node.Labels) ||
			isTaintedOff(node, earlier[pod.Node], pod.Template.Typed().Spec.Tolerations)):
			stop.Cause = a.nodes[pod.Node].Cause
		default:
			kept[daemonOnNode{ref, pod.Node}] = true
			return false
		}
		a.stopped = append(a.stopped, stop)
		return true
	}
	a.Pods.Items = slices.DeleteFunc(slices.Clone(a.Pods.Items), stops)
	a.Pods.Waiting.Items = slices.DeleteFunc(slices.Clone(a.Pods.Waiting.Items), stops)
	return kept
}

// startDaemonPods gives a pod to each node that a changed DaemonSet reaches, and to each that another reaches only now.
func (a *application) startDaemonPods(
	daemons map[reason.Ref]*Daemon,
	causes map[reason.Ref]string,
	patched map[string]*Node,
	kept map[daemonOnNode]bool,
) {
	earlier := a.before.Nodes.ByID()
	for _, set := range a.DaemonSets() {
		ref := set.Ref(DaemonSetKind.Name)
		_, isChanged := causes[ref]
		for _, node := range a.Nodes.Items {
			if !isChanged && patched[node.Name] == nil || kept[daemonOnNode{ref, node.Name}] || !daemons[ref].Reaches(node) {
				continue
			}
			if was := earlier[node.Name]; isChanged || was == nil || !daemons[ref].Reaches(was) {
				pod := daemons[ref].Pod().On(node.Name)
				pod.Name += "-" + node.Name
				a.Pods.Items = append(a.Pods.Items, pod)
			}
		}
	}
}
