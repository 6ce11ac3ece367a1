package change

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Update is what applying one object does to its pods.
type Update struct {
	Workload string
	Object   reason.Ref
	Cause    string
	// Submitted has all its pods, and Jobs those of them that are to be placed.
	Submitted, Jobs []*fit.Job
	// Kept has the pods that stay where they are.
	Kept []*inventory.Pod
	// Replicas is nil where the kind has no such number.
	Replicas *int64
	// IsUnchanged is set where applying it does nothing.
	IsUnchanged bool

	// Rollout is nil unless the new pods start while Old ones run. IsUnseen is set where the source does not show whether they will.
	Rollout  *fit.Rollout
	Old      []*inventory.Pod
	IsUnseen bool

	// IsHook is set for a hook of Helm's, and Schedule for a CronJob.
	IsHook             bool
	Schedule, TimeZone string

	replacesAll, hasNewTemplate bool
}

// updater compares the workloads of a change with those that run.
type updater struct {
	*Outcome
	offered     map[string]spec.Demand
	controllers func() map[reason.Ref]*inventory.Controller
	successors  *inventory.Successors
	// pods has each under itself, and under each of its owners.
	pods      func() map[reason.Ref][]*inventory.Pod
	downNodes func() map[reason.Ref][]string
	// floors has the autoscalers by their target.
	floors map[reason.Ref]*inventory.Autoscaler
	// given has the objects of the change.
	given     map[reason.Ref]bool
	deletions []inventory.Edit
	count     int64
}

func newUpdater(o *Outcome, workloads []Workload, offered map[string]spec.Demand) *updater {
	u := &updater{Outcome: o, offered: offered, floors: o.After.AutoscalersByTarget(), given: map[reason.Ref]bool{}}
	u.controllers = sync.OnceValue(func() map[reason.Ref]*inventory.Controller {
		controllers := o.Before.Controllers()
		for _, edit := range o.Edits {
			if edit.Kind.MakesPods() && edit.After == nil {
				delete(controllers, edit.Object.Ref(edit.Kind.Title()))
			}
		}
		return controllers
	})
	u.successors = o.Before.Successors()
	u.pods, u.downNodes = sync.OnceValue(u.podsByOwner), sync.OnceValue(u.downNodesByOwner)
	for _, workload := range workloads {
		for _, object := range workload.Objects {
			u.given[object.Ref(workload.Namespace)] = true
		}
	}
	return u
}

// podsByOwner includes the stopped pods that their controller will make again.
func (u *updater) podsByOwner() map[reason.Ref][]*inventory.Pod {
	pods := map[reason.Ref][]*inventory.Pod{}
	namespaces := sets.New[string]()
	for ref := range u.given {
		namespaces.Insert(ref.Namespace)
	}
	add := func(pod *inventory.Pod) {
		if namespaces.Has(pod.Namespace) && !pod.Terminating {
			for _, owner := range append(slices.Clip(pod.Owners), pod.Ref()) {
				pods[owner] = append(pods[owner], pod)
			}
		}
	}
	for pod := range u.After.Pods.All() {
		add(pod)
	}
	for _, stop := range u.Stopped {
		if u.IsMadeAgain(stop) {
			add(stop.Pod)
		}
	}
	return pods
}

func (u *updater) applyWorkloads(workloads []Workload) error {
	for _, workload := range workloads {
		for _, object := range workload.Objects {
			setting := manifest.Setting{Namespace: workload.Namespace, Objects: u.After, Offered: u.offered}
			for ; setting.Copy < workload.Count && object.MayMakePods(); setting.Copy++ {
				if err := u.apply(workload.Name, object, setting); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// existing is an object as the cluster has it. Either part may be missing from a source.
type existing struct {
	controller *inventory.Controller
	pods       []*inventory.Pod
}

func (e existing) exists() bool { return e.controller != nil || e.pods != nil }

func (u *updater) apply(workload string, object *manifest.Object, setting manifest.Setting) error {
	applied := object.Applied(setting.Namespace)
	update := &Update{Workload: workload, Object: object.Ref(setting.Namespace), Cause: object.Where()}
	update.Schedule, update.TimeZone = applied.Schedule, applied.TimeZone
	_, update.IsHook = applied.Annotations["helm.sh/hook"]
	if u.isAccountedFor(object, applied) {
		return nil
	}
	var live existing
	if setting.Copy == 0 && object.Metadata.Name != "" && applied.Kind != nil {
		live = existing{u.controllers()[update.Object], u.pods()[update.Object]}
	}
	if applied.Kind != nil && applied.Kind.IsScalable {
		applied.Replicas = u.replicasOf(update.Object, applied.Replicas, live)
		object, update.Replicas = object.WithReplicas(*applied.Replicas), applied.Replicas
	}
	jobs, err := object.Jobs(setting)
	if err != nil {
		return err
	}
	update.Submitted, update.Jobs = jobs, jobs
	u.Updates = append(u.Updates, update)
	for _, job := range jobs {
		job.Workload = workload
		u.count += max(job.Pods(), 1) // A job with no pods still takes time.
	}
	if u.count > fit.MaxPods {
		return manifest.ErrTooManyPods
	}
	if live.exists() {
		u.compare(update, object, applied, live)
	}
	isAtZero := applied.Kind != nil && applied.Kind.IsScalable && *applied.Replicas == 0
	if isAtZero && (!live.exists() || !update.IsUnchanged && u.floors[update.Object] != nil) {
		err = addFirstReplica(jobs, object, setting)
	}
	u.checkReads(applied)
	return err
}

// addFirstReplica is for a workload with none that is meant to be scaled up: it is new, or has an autoscaler.
func addFirstReplica(jobs []*fit.Job, object *manifest.Object, setting manifest.Setting) error {
	scaled, err := object.WithReplicas(1).Jobs(setting)
	for _, job := range scaled {
		jobs[0].OnDemand = append(jobs[0].OnDemand, job.PodSets...)
	}
	return err
}

// isAccountedFor is for what `kubectl get all` prints beside a workload: the objects that it has made, and those that have ended.
func (u *updater) isAccountedFor(object *manifest.Object, applied manifest.Applied) bool {
	isMade := slices.ContainsFunc(applied.OwnerReferences, func(owner inventory.OwnerReference) bool {
		return u.given[u.After.RefOf(applied.Namespace, owner)]
	})
	if isMade || applied.Kind == nil || !object.Status().HasEnded() {
		return isMade
	}
	// The server ignores a status, so an object that it no longer has would run again.
	return applied.Kind.Title == inventory.PodKind.Name || u.Before.Missing(inventory.ControllerKind(applied.Kind)) != nil
}

// replicasOf follows apply, and then the autoscaler.
func (u *updater) replicasOf(object reason.Ref, stated *int64, live existing) *int64 {
	replicas := int64(1)
	switch {
	case stated != nil:
		replicas = *stated
	case live.controller != nil && live.controller.Spec.Replicas != nil:
		replicas = *live.controller.Spec.Replicas
	case live.pods != nil:
		replicas = replicasAmong(live.pods)
	}
	return new(u.floors[object].Raise(replicas))
}

// replicasAmong counts a group of a LeaderWorkerSet's pods as one.
func replicasAmong(pods []*inventory.Pod) int64 {
	replicas := sets.New[string]()
	for _, pod := range pods {
		replicas.Insert(cmp.Or(pod.Labels.Get(manifest.GroupIndexLabel), pod.Name))
	}
	return int64(replicas.Len())
}

// checkReads names what could have changed the number of pods, and was refused.
func (u *updater) checkReads(applied manifest.Applied) {
	if applied.Kind == nil || applied.Kind.Title == inventory.PodKind.Name {
		return
	}
	needed := []*inventory.Kind{inventory.ControllerKind(applied.Kind)}
	if applied.Kind.IsScalable {
		needed = append(needed, inventory.AutoscalerKind)
	}
	if gap := u.Before.Refused(needed...); gap != nil {
		u.CannotRead(reason.Ref{Kind: "workloads that the cluster has"}, gap)
	}
}

// applyAutoscalers raises the workloads whose autoscaler the change has, and which it does not have itself.
func (u *updater) applyAutoscalers() {
	for _, edit := range u.Edits {
		autoscaler, isAutoscaler := edit.After.(*inventory.Autoscaler)
		if !isAutoscaler {
			continue
		}
		target := u.After.RefOf(autoscaler.Namespace, autoscaler.Spec.Target)
		live := existing{u.controllers()[target], u.pods()[target]}
		kind := u.After.KindOf(autoscaler.Spec.Target.APIVersion, autoscaler.Spec.Target.Kind)
		if u.given[target] || !live.exists() && kind != nil && u.Before.Missing(kind) == nil {
			continue
		}
		delete(u.floors, target)
		was := *u.replicasOf(target, nil, live)
		added := autoscaler.Raise(was) - was
		switch {
		case added == 0 && live.exists():
		case live.pods == nil && live.controller != nil && live.controller.Spec.Template != nil:
			u.addPods(target, edit.Cause, u.After.RunOf(target, live.controller.Spec.Template, added).PodSet())
		case live.pods == nil || replicasAmong(live.pods) < int64(len(live.pods)):
			u.CannotCheck(reason.At{Where: edit.Cause, Cause: reason.TargetUnseen{Target: target}})
		default:
			set := u.successors.SetOf(live.pods[0], min(added, fit.MaxPods))
			u.addPods(target, edit.Cause, set).Replicas = new(was + added)
		}
	}
}

// addPods is for more pods of an object that the change does not have.
func (u *updater) addPods(object reason.Ref, cause string, set *fit.PodSet) *Update {
	job := fit.JobOf(set)
	job.Workload = Title(object)
	if gap := u.Before.MissingDetail(inventory.PodTemplates); gap != nil && set.OnePerNode == nil {
		job.CannotRead(object, gap)
	}
	update := &Update{Workload: job.Workload, Object: object, Cause: cause, Jobs: []*fit.Job{job}}
	u.Updates = append(u.Updates, update)
	return update
}

// Title is namespace/Kind/name.
func Title(object reason.Ref) string { return object.Namespace + "/" + object.Kind + "/" + object.Name }

// takePlannedDaemonPods takes the pods that edits have given a DaemonSet off their nodes again, as pods to be placed there.
func (u *updater) takePlannedDaemonPods() {
	var daemons []reason.Ref
	planned := map[reason.Ref][]*inventory.Pod{}
	nodes := sync.OnceValue(u.After.Nodes.ByID)
	for _, pod := range u.After.Pods.Items {
		if !pod.IsPlanned || !pod.IsNodeBound() || !nodes()[pod.Node].IsReady() {
			continue
		}
		if planned[pod.Owner()] == nil {
			daemons = append(daemons, pod.Owner())
		}
		planned[pod.Owner()] = append(planned[pod.Owner()], pod)
		u.deletions = append(u.deletions, inventory.Delete(inventory.PodKind, pod, ""))
	}
	for _, daemon := range daemons {
		if slices.ContainsFunc(u.Updates, func(update *Update) bool { return update.Object == daemon && !update.IsUnchanged }) {
			continue
		}
		set := planned[daemon][0].SetOf(int64(len(planned[daemon])))
		set.IsMadeAgain = false
		for _, pod := range planned[daemon] {
			set.OnePerNode = append(set.OnePerNode, pod.Node)
		}
		u.addPods(daemon, u.CauseOnNode(set.OnePerNode[0]), set)
	}
}

// CauseOnNode is that of the last edit to a node, or empty.
func (o *Outcome) CauseOnNode(name string) string {
	for _, edit := range slices.Backward(o.Edits) {
		if edit.Kind == inventory.NodeKind && edit.Object.Name == name {
			return edit.Cause
		}
	}
	return ""
}

// checkObjectQuotas is for the objects that the change creates.
func (u *updater) checkObjectQuotas() {
	quotas := rules.NewObjectQuotas(u.After)
	claims := u.Before.VolumeClaims.ByID()
	for _, edit := range u.Edits {
		if claim, isClaim := edit.After.(*inventory.VolumeClaim); isClaim && claims[claim.ID()] == nil {
			quotas.ChargeClaim(&u.Findings, claim)
		}
	}
	for _, update := range u.Updates {
		isNew := u.controllers()[update.Object] == nil && u.pods()[update.Object] == nil
		if isNew && len(update.Submitted) > 0 {
			quotas.ChargeObject(update.Jobs[0])
		} else if update.Object.Kind == kinds.Deployment && update.hasNewTemplate {
			quotas.ChargeMade(update.Jobs[0], kinds.ReplicaSet)
		}
		// Each pod that is replaced gives its own claims back.
		if !update.replacesAll {
			quotas.ChargeClaimsOf(update.Jobs)
		}
	}
}
