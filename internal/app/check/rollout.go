package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// stall is an update that does not simply go through.
type stall struct {
	*change.Update
	status fit.Status
	cause  reason.Cause
	// at is the step that it cannot take. It is zero where no one step is to blame.
	at placing
}

// roller follows the updates of one turn, in one scenario.
//
// A controller stops old pods until replicas − maxUnavailable are left, the new ones among them, and then needs one more new pod.
// So an update stalls if and only if, for some number of new pods, the next has no room beside the old ones that must stay.
type roller struct {
	*state
	scenario fit.Scenario
	// others has the jobs that do not end and do not roll. One that ends only delays an update.
	others  []*fit.Job
	updates []*rolling
	// stepsLeft bounds the searches.
	stepsLeft int
}

const mostRolloutSteps = 2000

// rolling is one update on its way.
type rolling struct {
	*change.Update
	old *fit.Job
	// isNoLarger is set where the room of any old pod holds a new one, and isSame where the new pods also take no less in all.
	isNoLarger, isSame bool
	// pod is nil unless the new pods are all alike, and none bears on another.
	pod    *fit.OnEachNode
	isDone bool
}

// followRollouts is for jobs that fit once every update is through.
func (v *verdict) followRollouts(jobs []*fit.Job, scenario fit.Scenario) []stall {
	r := &roller{state: v.state, scenario: scenario, stepsLeft: mostRolloutSteps}
	isRolling, peak := map[reason.Ref]bool{}, slices.Clone(jobs)

	for _, update := range v.outcome.Updates {
		if update.Rollout != nil {
			r.updates = append(r.updates, r.newRolling(update))
			isRolling[update.Object] = true
			peak = append(atItsPeak(peak, update), r.updates[len(r.updates)-1].old)

		}
	}
	if r.updates == nil || v.try(0, peak, scenario).Status == fit.Fits {
		return nil
	}
	for _, job := range jobs {
		if kind := v.objects.Registry.Titled(job.Object.Kind); kind != nil && !kind.Ends && !isRolling[job.Object] && job.PodSets != nil {
			r.others = append(r.others, job)
		}
	}
	return r.followAll()
}

// atItsPeak replaces an update's jobs with some that, if they fit beside all its old pods, show that it cannot stall.
//
// That is the jobs themselves, unless they are spread. An old pod that stops can then force the next new one into a full domain.
// So the new pods are spread as if no old one counted, and there is one more of them if the update can only surge.
func atItsPeak(jobs []*fit.Job, update *change.Update) []*fit.Job {
	const onlyNew = "aiinfra.internal/updated"
	for i, job := range jobs {
		if job.Object != update.Object {
			continue
		}
		if job.IsDaemonSet() {
			jobs[i] = update.Submitted[0] // It may have been put on its nodes, where its old pods had left.
			continue
		}
		own := *job
		own.PodSets, jobs[i] = slices.Clone(job.PodSets), &own
		for s, set := range own.PodSets {
			if !slices.ContainsFunc(set.Template.Spec.TopologySpreadConstraints, fit.IsRequiredSpread) || update.Rollout.IsAllAtOnce {
				continue
			}
			spread := *set
			spread.Template = *set.Template.DeepCopy()
			spread.Template.Labels = labels.Merge(set.Template.Labels, labels.Set{onlyNew: "true"})
			for c := range spread.Template.Spec.TopologySpreadConstraints {
				constraint := &spread.Template.Spec.TopologySpreadConstraints[c]
				constraint.MatchLabelKeys = append(constraint.MatchLabelKeys, onlyNew)
			}
			if update.Rollout.MaxUnavailable == 0 {
				spread.Count++
			}
			own.PodSets[s] = &spread
		}
	}
	return jobs
}

func (r *roller) newRolling(update *change.Update) *rolling {
	u := &rolling{Update: update, old: oldJob(update, update.Old)}
	for pod, on := range r.simulation.Of(update.Jobs).Pods() {
		if pod.Set.Count < update.Pods() {
			break
		}
		reachesFar := func(c fit.Constraint) bool {
			return c.Rule != search.Avoid || c.TopologyKey != fit.EachNode && c.TopologyKey != corev1.LabelHostname
		}
		repelled := antiAffinityKeys(update.Old)
		isIndependent := pod.Constraints == nil && len(repelled) == 0
		if isIndependent && !pod.HasChoiceOfFlavors() && !on.Resources.HasOwners() {
			u.pod = on
		}
		u.isNoLarger = !slices.ContainsFunc(pod.Constraints, reachesFar) && len(repelled.Delete(corev1.LabelHostname)) == 0

		u.isSame = pod.Set.Count == int64(len(update.Old))
		onNode := map[string]int{}
		for _, old := range update.Old {
			node, isThere := r.cluster.IndexOf(old.Node)
			onNode[old.Node]++
			isAlone := onNode[old.Node] == 1 || isIndependent
			u.isNoLarger = u.isNoLarger && isThere && isAlone && on.Takes(node) && len(pod.Requests.Minus(old.Amounts())) == 0
			u.isSame = u.isSame && len(old.Amounts().Minus(pod.Requests)) == 0
		}
		u.isSame = u.isSame && u.isNoLarger
	}
	return u
}

// antiAffinityKeys has the topology keys over which some pods keep others away.
func antiAffinityKeys(pods []*inventory.Pod) sets.Set[string] {
	keys := sets.New[string]()
	for _, pod := range pods {
		for _, term := range ptr.Deref(pod.Exclusions, fit.Exclusions{}).AntiAffinity {
			keys.Insert(term.TopologyKey)
		}
	}
	return keys
}

func oldJob(update *change.Update, pods []*inventory.Pod) *fit.Job {
	job := &fit.Job{Workload: update.Workload, Object: update.Object}
	alike, members := inventory.SetsOf(pods)
	for _, set := range alike {
		var nodes []string
		for _, pod := range members[set] {
			nodes = append(nodes, pod.Node)
		}
		set.Name = "old"
		job.PodSets = append(job.PodSets, set.Bound(nodes))
	}
	return job
}

// isOld reports whether the update takes most with its old pods, and has not yet been shown to give them up.
func (u *rolling) isOld() bool {
	return u.isSame || u.isNoLarger && u.Pods() <= int64(len(u.Old)) && !u.isDone
}

// followAll takes each update beside the others at their largest. One that goes through may free room for the rest.
func (r *roller) followAll() (stalls []stall) {
	found := map[*rolling]stall{}
	for hasFreed := true; hasFreed; {
		hasFreed = false
		for _, u := range r.updates {
			if u.isDone {
				continue
			}
			wasOld := u.isOld()
			found[u] = r.follow(u, r.beside(u, (*rolling).isOld))
			u.isDone = found[u].status.Schedules()
			hasFreed = hasFreed || wasOld && !u.isOld()
		}
	}
	for _, u := range r.updates {
		own := found[u]
		if own.status == fit.NoFit && r.mayGoFirst(u) {
			own.status = fit.OrderDependent
		}
		if stalled, isStalled := own.cause.(reason.Stalls); isStalled {
			stalled.IsPossible, stalled.IsUnseen = own.status == fit.OrderDependent, u.IsUnseen
			stalled.IsAtWorst = u.Rollout.IsAtWorst
			own.cause = stalled
		}
		if (u.IsUnseen || u.Rollout.IsAtWorst) && !own.status.Schedules() {
			own.status = fit.Unverified
		}
		if own.status != fit.Fits {
			stalls = append(stalls, own)
		}
	}
	return stalls
}

// mayGoFirst reports whether an update goes through if it is quicker than the others.
// New pods wait for every slot that it frees, so it can beat those only if it needs no second step.
func (r *roller) mayGoFirst(u *rolling) bool {
	least := r.beside(u, func(other *rolling) bool {
		return other.isOld() || !other.isNoLarger || other.Pods() > int64(len(other.Old))
	})
	if u.Rollout.Replicas-u.Rollout.MaxUnavailable <= u.Rollout.MaxSurge {
		least.jobs = least.jobs[len(r.others):]
	}
	return (len(r.updates) > 1 || r.others != nil) && r.follow(u, least).status != fit.NoFit
}

// neighbours is all that an update runs beside.
type neighbours struct {
	jobs []*fit.Job
	// old has the pods of those of the jobs that are on their nodes.
	old []*inventory.Pod
}

func (n neighbours) areAllBound() bool {
	return !slices.ContainsFunc(n.jobs, func(job *fit.Job) bool {
		return slices.ContainsFunc(job.PodSets, func(set *fit.PodSet) bool { return !set.Exists })
	})
}

func (r *roller) beside(u *rolling, isOld func(*rolling) bool) neighbours {
	n := neighbours{jobs: slices.Clone(r.others)}
	for _, other := range r.updates {
		switch {
		case other == u:
		case isOld(other):
			n.jobs, n.old = append(n.jobs, other.old), append(n.old, other.Old...)
		default:
			n.jobs = append(n.jobs, other.Jobs...)
		}
	}
	return n
}

// follow gives the first step that is sure to fail, or else the worst.
func (r *roller) follow(u *rolling, beside neighbours) stall {
	worst := stall{Update: u.Update, status: fit.Fits}
	needed := u.Rollout.Replicas - u.Rollout.MaxUnavailable
	first := max(needed-int64(len(u.oldReplicas())), 0)
	for updated := first; updated < needed && worst.status != fit.NoFit; updated++ {
		// Each step between these two frees at least the room that it takes, and the use of a quota moves one way.
		if u.isNoLarger && updated > first && updated < needed-1 {
			continue
		}
		status, at := r.step(u, beside, updated, needed-updated)
		// A run that is proven to stall says more than a step that could not be checked.
		isWorse := status.Compare(worst.status) > 0 || status == fit.OrderDependent
		if status == fit.NoFit || isWorse && worst.status != fit.OrderDependent {
			worst.status, worst.at = status, at
			worst.cause = reason.Stalls{
				Object:    u.Object,
				Updated:   updated,
				Replicas:  u.Rollout.Replicas,
				MustSurge: u.Rollout.MaxUnavailable == 0,
			}
		}
	}
	switch {
	case worst.status == fit.Declared:
		worst.cause = reason.Remark{Finding: "Its update needs a new node for a while, if the cloud has one to give."}
	case worst.status == fit.Unverified && worst.at.Simulation == nil:
		worst.cause = reason.TooManyWays{Choice: "the old pods that stop first", Fix: "Let more old pods stop at once, or add room."}
	case worst.status == fit.Unverified:
		worst.cause = reason.Remark{Finding: "Its update could not be followed to its end."}
	}
	return worst
}

// step is whether one more replica starts beside so many new ones and so many old. It also gives a way in which that fails.
func (r *roller) step(u *rolling, beside neighbours, updated, kept int64) (status fit.Status, failure placing) {
	ways, isAll := r.waysToKeep(u, beside, kept)
	newest := u.Newest(updated+1, u.Rollout.Held+u.Rollout.Replicas)
	var statuses []fit.Status
	for _, old := range ways {
		if r.stepsLeft--; r.stepsLeft < 0 {
			isAll = false
			break
		}
		found := r.place(slices.Concat(newest, beside.jobs, []*fit.Job{oldJob(u.Update, old)}), r.scenario)
		found.Status = ownStatus(found, newest, r.scenario)
		if found.Status.Compare(fit.Worst(statuses...)) > 0 {
			failure = found
		}
		statuses = append(statuses, found.Status)
	}
	status = acrossWays(statuses)
	switch {
	case !isAll && status.Schedules():
		return fit.Unverified, placing{}
	case !isAll && status == fit.NoFit && !slices.ContainsFunc(failure.Causes, isOverBudget):
		return fit.OrderDependent, failure
	}
	return status, failure
}

func isOverBudget(cause reason.Cause) bool {
	_, isOver := cause.(reason.OverBudget)
	return isOver
}

// ownStatus leaves out what does not hold the update up: another's pod that has to wait, and what was found unchecked at its end too.
func ownStatus(found placing, own []*fit.Job, scenario fit.Scenario) fit.Status {
	if found.Status.Schedules() {
		return found.Status
	}
	proofs := found.MayLeave(scenario)
	switch {
	case !slices.ContainsFunc(own, func(job *fit.Job) bool { return proofs[job] != search.None }):
		return fit.Fits
	case found.Status == fit.Degraded:
		return fit.NoFit
	}
	return found.Status
}

// rollsLater notes each workload that is new, and that could not be updated once all of these run.
func (v *verdict) rollsLater() (notes advice.Paragraphs) {
	const mostTried = 20
	var surges []*fit.Job
	updates := map[*fit.Job]*change.Update{}
	for _, update := range v.outcome.Updates {
		if update.IsUnchanged || update.Rollout != nil || len(update.Submitted) == 0 || !v.empty.Status.Schedules() {
			continue
		}
		rollout := update.Submitted[0].Rollout
		mustSurge := rollout != nil && rollout.MaxUnavailable == 0 && !rollout.IsAtWorst
		if mustSurge && update.Pods() > 0 && !update.Submitted[0].IsDaemonSet() {
			surge := &fit.Job{Workload: update.Workload}
			for _, job := range update.Newest(1, rollout.Replicas) {
				surge.PodSets = append(surge.PodSets, job.PodSets...)
			}
			surges, updates[surge] = append(surges, surge), update
		}
	}
	lacksRoom := func(more ...*fit.Job) bool {
		return v.empty.With(slices.Concat(v.empty.Jobs, more)).Answer(fit.Empty).Status == fit.NoFit
	}
	if surges == nil || !lacksRoom(surges...) {
		return nil
	}
	for _, surge := range surges[:min(len(surges), mostTried)] {
		if update := updates[surge]; lacksRoom(surge) {
			notes = append(notes, advice.About("", update.Submitted[0].Origin, reason.NoRoomToRoll{Object: update.Object}))
		}
	}
	return notes
}
