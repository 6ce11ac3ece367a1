package change

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// compare leaves an update only the pods that applying it would start, and takes out those that it would stop.
func (u *updater) compare(update *Update, object *manifest.Object, applied manifest.Applied, live existing) {
	was := cmp.Or(live.controller, &inventory.Controller{})
	earlier, is := object.Digests(was.Digest)
	isSeen := earlier != inventory.Digest{}
	isSame := isSeen && earlier.Spec == is.Spec
	isOther := isSeen && earlier.Pods != is.Pods || !isSame && asksForMore(update.Submitted, live.pods)
	status := object.Status()
	hold := status.Hold
	hold.Partition = min(hold.Partition, update.Pods())
	if was.Hold.IsEasedBy(status.Hold) && (was.IsBehind || asksForMore(update.Submitted, live.pods)) {
		isSame, isOther = false, true
	}
	isResumed := was.Spec.Suspend && !status.IsSuspended && was.Labels.KueueQueue == ""
	isImmutable := update.Object.Kind == kinds.Job || update.Object.Kind == inventory.PodKind.Name
	if earlier.Immutable != 0 && is.Immutable != 0 && earlier.Immutable != is.Immutable && !update.IsHook && !object.IsRecreated() {
		update.refuseEdit()
	}
	if isOther {
		update.hasNewTemplate = true
		u.checkNodesAreUp(update, applied)
	}

	switch {
	case update.IsHook: // Helm deletes the old one first.
		u.replace(update, live.pods)
	case update.Object.Kind == kinds.CronJob:
		if isSame && !isResumed {
			update.keep(nil)
		}
	case update.Object.Kind == kinds.DaemonSet:
		u.compareDaemonSet(update, live, isSame && live.controller != nil, isOther)
	case isImmutable && isOther && !was.Spec.Suspend:
		fault := "it exists, and its pods cannot be edited; delete it first, or give it another name"
		update.Jobs[0].Refuse(fit.StepNamespace, reason.Invalid{Object: update.Object, Fault: fault})
		u.replace(update, live.pods)
	case update.Object.Kind == inventory.PodKind.Name:
		update.keep(live.pods)
	case isSame && !isResumed:
		u.scale(update, live, cmp.Or(applied.Replicas, applied.Parallelism), live.replicas())
	case update.Object.Kind == kinds.StatefulSet && hold.Partition > 0:
		u.updateFrom(hold, update, live.pods, !isOther)
	default:
		u.replace(update, live.pods)
		if isOther || !isSeen || !is.HasPods() || applied.Kind.IsBuiltIn() {
			update.roll(live.pods, !isOther)
		}
	}
	if update.Object.Kind == kinds.StatefulSet && (was.IsBehind || !isSame) {
		update.checkHeldPodsExist(hold, live.pods)
	}
}

// checkHeldPodsExist names the new pods below a partition. They are made from an earlier template, which no source has.
func (u *Update) checkHeldPodsExist(hold inventory.Hold, pods []*inventory.Pod) {
	lacking := hold.Partition
	for _, pod := range pods {
		if hold.Keeps(pod) {
			lacking--
		}
	}
	if lacking > 0 {
		u.Jobs[0].CannotCheck(reason.Unsupported{Object: u.Object, Setting: "new replicas below its partition"})
	}
}

// updateFrom is for a StatefulSet, whose pods below its partition stay as they are.
func (u *updater) updateFrom(hold inventory.Hold, update *Update, pods []*inventory.Pod, isUnseen bool) {
	replicas := update.Pods()
	var held, old []*inventory.Pod
	for _, pod := range pods {
		if hold.Keeps(pod) {
			held = append(held, pod)
		} else {
			old = append(old, pod)
		}
	}
	u.replace(update, old)
	updated := replicas - hold.Partition
	if updated <= 0 {
		update.keep(held)
		return
	}
	update.Kept, update.Jobs = running(held), update.Newest(updated, replicas)
	if update.roll(old, isUnseen); update.Rollout != nil {
		update.Rollout = &fit.Rollout{Replicas: updated, Held: hold.Partition, MaxUnavailable: update.Rollout.MaxUnavailable}
	}
}

// asksForMore reports whether some set asks for what no running pod has. Admission only adds to a pod, so its template must differ.
func asksForMore(jobs []*fit.Job, pods []*inventory.Pod) bool {
	for _, job := range jobs {
		for _, set := range job.PodSets {
			asked := set.Requests()
			covers := func(pod *inventory.Pod) bool { return len(asked.Minus(pod.Amounts())) == 0 }
			if pods != nil && !slices.ContainsFunc(pods, covers) {
				return true
			}
		}
	}
	return false
}

// compareDaemonSet leaves its pods to the edit, which has stopped them if it changes.
func (u *updater) compareDaemonSet(update *Update, live existing, isSame, isOther bool) {
	if isSame {
		update.keep(live.pods)
		return
	}
	var old []*inventory.Pod
	for _, stop := range u.Stopped {
		if stop.How == inventory.Deleted && stop.Controller() == update.Object {
			old = append(old, stop.Pod)
		}
	}
	update.roll(old, !isOther)
}

// keep is for an object that stays as it is. What is wrong with its text still counts.
func (u *Update) keep(pods []*inventory.Pod) {
	first := u.Submitted[0]
	rest := &fit.Job{Workload: first.Workload, Object: first.Object, Origin: first.Origin}
	rest.Limits = first.Limits
	for _, cause := range first.Unchecked {
		if _, isMisspelt := cause.(reason.UnknownField); isMisspelt {
			rest.CannotCheck(cause)
		}
	}
	u.IsUnchanged, u.Jobs, u.Kept = true, []*fit.Job{rest}, running(pods)
	if waiting := len(pods) - len(u.Kept); waiting > 0 {
		rest.Note(fit.Always, reason.AlreadyWaiting{Object: u.Object, Pods: waiting})
	}
}

func running(pods []*inventory.Pod) []*inventory.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *inventory.Pod) bool { return !pod.IsRunning() })
}

func (u *updater) replace(update *Update, pods []*inventory.Pod) {
	update.replacesAll = true
	u.delete(update, pods)
}

func (u *updater) delete(update *Update, pods []*inventory.Pod) {
	for _, pod := range pods {
		u.deleted[pod] = true
		u.deletions = append(u.deletions, inventory.Delete(inventory.PodKind, pod, update.Cause))
	}
}

// roll leaves out the old pods that are not ready, which a controller stops at once.
func (u *Update) roll(old []*inventory.Pod, isUnseen bool) {
	u.Old = slices.DeleteFunc(running(old), func(pod *inventory.Pod) bool { return pod.IsUnready })
	if len(u.Old) > 0 {
		u.Rollout, u.IsUnseen = u.Submitted[0].Rollout, isUnseen
	}
}

// scale is for an object whose pods stay as they are, but for their number.
func (u *updater) scale(update *Update, live existing, wanted, was *int64) {
	pods := update.Pods()
	if ptr.Deref(wanted, 1) == ptr.Deref(was, 1) {
		update.keep(live.pods)
		return
	}
	replicas := max(ptr.Deref(wanted, 1), 1)
	kept := running(live.pods)
	if label := update.Submitted[0].OrdinalLabel; label != "" || pods == 0 {
		kept = slices.DeleteFunc(kept, func(pod *inventory.Pod) bool { return pods == 0 || pod.Ordinal(label) >= replicas })
	}
	isKept := sets.New(kept...)
	u.delete(update, slices.DeleteFunc(slices.Clone(live.pods), isKept.Has))
	spare := int64(len(kept)) - pods
	if spare > 0 {
		u.Spare = append(u.Spare, ChoiceOfPods(u.After, kept, nil, int(spare), update.Cause))
	}
	if spare >= 0 || ptr.Deref(wanted, 1) < ptr.Deref(was, 1) {
		update.keep(kept[:min(int64(len(kept)), pods)])
		return
	}
	update.Kept = kept
	update.Jobs = update.Newest(replicas-int64(len(kept))*replicas/pods, replicas)
}

// Pods is the number that were submitted.
func (u *Update) Pods() (pods int64) {
	for _, job := range u.Submitted {
		pods += job.Pods()
	}
	return pods
}

// Newest has the pods of the last count replicas, of so many in all.
func (u *Update) Newest(count, replicas int64) (jobs []*fit.Job) {
	// Sets with an ordinal stand for their own replicas, and the others share the rest.
	named, namedAndNew := sets.New[int64](), sets.New[int64]()
	for _, job := range u.Submitted {
		for _, set := range job.PodSets {
			if set.Ordinal != nil {
				named.Insert(*set.Ordinal)
			}
			if set.Ordinal != nil && *set.Ordinal >= replicas-count {
				namedAndNew.Insert(*set.Ordinal)
			}
		}
	}
	others, newOthers := max(replicas-int64(named.Len()), 1), count-int64(namedAndNew.Len())
	for _, whole := range u.Submitted {
		job := *whole
		job.PodSets, job.Phases = nil, nil
		for _, set := range whole.PodSets {
			part := *set
			switch {
			case set.Ordinal == nil:
				part.Count = (set.Count*newOthers + others - 1) / others
				job.Units = min(whole.Units, (whole.Units*newOthers+others-1)/others)
			case !namedAndNew.Has(*set.Ordinal):
				part.Count = 0
			}
			if part.Count > 0 {
				job.PodSets = append(job.PodSets, &part)
			}
		}
		jobs = append(jobs, &job)
	}
	return jobs
}

// replicas is nil for an object that has no such number.
func (e existing) replicas() *int64 {
	if e.controller == nil {
		return new(replicasAmong(e.pods))
	}
	return cmp.Or(e.controller.Spec.Replicas, e.controller.Spec.Parallelism)
}
