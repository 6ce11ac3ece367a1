package change

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// checkEdits is for those that the server would refuse or never finish, and for those whose effect no source shows.
func (o *Outcome) checkEdits(recreated []inventory.Edit) {
	isRecreated := map[reason.Ref]bool{}
	for _, edit := range recreated {
		object := edit.Object.Ref(edit.Kind.Name)
		isRecreated[object] = true
		if edit.Kind == inventory.VolumeClaimKind {
			o.checkClaimIsFree(object, edit.Cause)
		}
	}
	immutables := o.Before.Immutables()
	before, after := sync.OnceValue(o.Before.Namespaces.ByID), sync.OnceValue(o.After.Namespaces.ByID)
	for _, edit := range o.Edits {
		object := edit.Object.Ref(edit.Kind.Name)
		if field := immutables.ChangedBy(edit); field != "" && !isRecreated[object] {
			o.Refuse(fit.StepNamespace, reason.At{Where: edit.Cause, Cause: reason.Immutable{Object: object, Field: field}})
		}
		if class, isClass := edit.After.(*inventory.PriorityClass); isClass && class.GlobalDefault {
			o.checkDefaultClass(class, edit.Cause)
		}
		if edit.Kind == inventory.NamespaceKind {
			o.checkSecurityLevel(edit, before()[object.Name], after()[object.Name])
		}
		if pool, isPool := edit.After.(*inventory.NodePool); isPool && pool.HasOtherClass(o.Before.NodePools.ByID()[pool.Name]) {
			o.CannotCheck(reason.At{Where: edit.Cause, Cause: reason.Unsupported{Object: object, Setting: "another nodeClassRef"}})
		}
	}
}

// checkDefaultClass refuses a second one, as admission does.
func (o *Outcome) checkDefaultClass(class *inventory.PriorityClass, cause string) {
	if was := o.Before.PriorityClasses.ByID()[class.Name]; was != nil && was.GlobalDefault {
		return
	}
	for _, other := range o.After.PriorityClasses.Items {
		if other.GlobalDefault && other.Name != class.Name {
			fault := "the class " + other.Name + " is the globalDefault, and there can be only one"
			o.Refuse(
				fit.StepPriorityClass,
				reason.At{Where: cause, Cause: reason.Invalid{Object: class.Ref(inventory.PriorityClassKind.Name), Fault: fault}},
			)
		}
	}
}

// checkClaimIsFree is for one that is deleted, and then made again. The server keeps it while a pod mounts it.
func (o *Outcome) checkClaimIsFree(claim reason.Ref, cause string) {
	isClaim := func(volume corev1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim.Name
	}
	for _, pod := range o.After.Pods.Items {
		if pod.Namespace == claim.Namespace && pod.Template.Mentions(claim.Name) && slices.ContainsFunc(pod.Typed().Spec.Volumes, isClaim) {
			o.Refuse(fit.StepNamespace, reason.At{Where: cause, Cause: reason.ClaimInUse{Claim: claim, Pod: pod.Title()}})
			return
		}
	}
}

// checkSecurityLevel is for a namespace that has pods. Their security contexts are not read, so a stricter level cannot be held against them.
func (o *Outcome) checkSecurityLevel(edit inventory.Edit, was, is *inventory.Namespace) {
	name := edit.Object.Name
	if was == nil || is == nil || api.CompareLevels(is.Enforces().Level, was.Enforces().Level) <= 0 {
		return
	}
	if slices.ContainsFunc(o.Before.Pods.Items, func(pod *inventory.Pod) bool { return pod.Namespace == name }) {
		o.CannotCheck(reason.At{Where: edit.Cause, Cause: reason.PodSecurityRaised{Namespace: name, Level: string(is.Enforces().Level)}})
	}
}

func (u *Update) refuseEdit() {
	field := "selector"
	switch u.Object.Kind {
	case kinds.Job:
		field = "completions"
	case kinds.StatefulSet:
		field = "selector, serviceName, podManagementPolicy or volumeClaimTemplates"
	}
	u.Jobs[0].Refuse(fit.StepNamespace, reason.Immutable{Object: u.Object, Field: field})
}

// checkNodesAreUp is for an update that waits for old pods to stop. One whose node is down never does.
func (u *updater) checkNodesAreUp(update *Update, applied manifest.Applied) {
	down := u.downNodes()[update.Object]
	var atOnce int64
	switch kind, rollout := update.Object.Kind, update.Submitted[0].Rollout; {
	case kind == kinds.DaemonSet:
		atOnce = applied.UpdatesAtOnce(int(update.Pods()) + len(down))
	case kind == kinds.StatefulSet && rollout != nil, kind == kinds.Deployment && rollout == nil:
		atOnce = 1
	}
	if atOnce > 0 && int64(len(down)) >= atOnce {
		update.Jobs[0].Refuse(fit.StepNodes, reason.StallsOnNodes{Object: update.Object, Nodes: down})
	}
}

// downNodesByOwner has the node of each pod whose node is not Ready, and stays.
func (u *updater) downNodesByOwner() map[reason.Ref][]string {
	down, nodes := map[reason.Ref][]string{}, u.After.Nodes.ByID()
	for _, pod := range u.Before.Pods.Items {
		if node := nodes[pod.Node]; node != nil && !node.IsReady() {
			down[pod.Owner()] = append(down[pod.Owner()], pod.Node)
		}
	}
	return down
}
