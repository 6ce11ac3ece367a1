package check

import (
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// stoppedPods is those that their controllers make again.
type stoppedPods struct {
	jobs       []*fit.Job
	byOwner    map[reason.Ref]*stoppedWorkload
	successors *inventory.Successors
}

func (c *checker) noStoppedPods() *stoppedPods {
	return &stoppedPods{byOwner: map[reason.Ref]*stoppedWorkload{}, successors: c.successors}
}

type stoppedWorkload struct {
	jobs      []*fit.Job
	cause     string
	pods      int64
	ends      bool
	isBlocked bool
}

// sortStops gives the rows that need no search, and returns the pods that are to be placed again.
func (v *verdict) sortStops(stops []inventory.Stop) *stoppedPods {
	stopped := v.noStoppedPods()
	if len(stops) == 0 {
		return stopped
	}
	nodes := v.Objects.Nodes.ByID()
	byOwner := map[reason.Ref][]inventory.Stop{}
	var owners []reason.Ref
	evictions, retries := sync.OnceValue(v.readBudgets), v.Objects.Retries()
	for _, stop := range stops {
		node := nodes[stop.Node]
		if node == nil || stop.Terminating || stop.How == inventory.Deleted {
			continue // A pod that waits is no worse for being stopped.
		}
		if !node.IsReady() { // Nor is one whose node is down, but its budget can still hold it.
			v.addBlockingRow(stop.Owner(), []inventory.Stop{stop}, evictions)
			continue
		}
		if byOwner[stop.Owner()] == nil {
			owners = append(owners, stop.Owner())
		}
		byOwner[stop.Owner()] = append(byOwner[stop.Owner()], stop)
	}
	for _, owner := range owners {
		switch own := byOwner[owner]; {
		case own[0].How == inventory.Left:
			v.addLeavingRow(owner, own)
		case own[0].IsNodeBound():
		case own[0].How == inventory.Orphaned || own[0].Owners == nil:
			v.addBlockingRow(owner, own, evictions)
			lost := v.row(owner, Lost, own[0].Cause)
			lost.Pods = int64(len(own))
			lost.fail(fit.NoFit, reason.NoController{IsInDeletedNamespace: own[0].How == inventory.Orphaned})
		default:
			isBlocked, pods := v.addBlockingRow(owner, own, evictions), v.madeAgain(own)
			if retries.UsedUpBy(pods...) {
				v.addFailingRow(owner, own[0].Cause, pods)
			} else if pods != nil {
				stopped.add(owner, own[0].Cause, pods, isBlocked)
			}
		}
	}
	if gap := v.Objects.MissingDetail(inventory.PodTemplates); gap != nil && stopped.jobs != nil {
		v.findings.CannotRead(reason.Ref{Kind: "new nodes of the stopped pods"}, gap)
	}
	return stopped
}

func (v *verdict) madeAgain(stops []inventory.Stop) (pods []*inventory.Pod) {
	for _, stop := range stops {
		if v.outcome.IsMadeAgain(stop) {
			pods = append(pods, stop.Pod)
		}
	}
	return pods
}

// addFailingRow is for a Job that has too few retries left. An operator that owns it may start it again.
func (v *verdict) addFailingRow(owner reason.Ref, cause string, pods []*inventory.Pod) {
	status := fit.Unverified
	if owner.Kind == kinds.Job || owner.Kind == kinds.CronJob {
		status = fit.NoFit
	}
	lost := v.row(owner, Lost, cause)
	lost.Pods = int64(len(pods))
	lost.fail(status, reason.OutOfRetries{})
}

func (s *stoppedPods) add(owner reason.Ref, cause string, pods []*inventory.Pod, isBlocked bool) {
	workload := &stoppedWorkload{
		cause:     cause,
		pods:      int64(len(pods)),
		ends:      pods[0].Lifetime == fit.UntilDone,
		isBlocked: isBlocked,
	}
	alike, _ := s.successors.SetsOf(pods)
	for _, set := range alike {
		job := fit.JobOf(set)
		job.Workload = change.Title(owner)
		workload.jobs = append(workload.jobs, job)
	}
	s.byOwner[owner] = workload
	s.jobs = append(s.jobs, workload.jobs...)
}

func (v *verdict) readBudgets() *inventory.Evictions {
	if gap := v.Objects.Missing(inventory.BudgetKind); gap != nil {
		v.findings.CannotRead(reason.Ref{Kind: "disruption budgets"}, gap)
	}
	return v.outcome.After.Evictions(v.Objects, v.outcome.Replicas())
}

// addBlockingRow reports whether a budget holds one of the pods.
func (v *verdict) addBlockingRow(owner reason.Ref, stops []inventory.Stop, evictions func() *inventory.Evictions) (isBlocked bool) {
	for _, stop := range stops {
		if stop.How != inventory.Evicted {
			continue
		}
		if refusal := evictions().Refusal(stop.Pod); refusal != nil {
			blocking := v.row(owner, Blocks, stop.Cause)
			blocking.Pods++
			blocking.fail(fit.NoFit, refusal)
			isBlocked = true
		}
	}
	return isBlocked
}

// addStoppedRows says of each workload whether its pods find nodes. It returns no_fit where they cannot all, though each may on its own.
func (v *verdict) addStoppedRows() fit.Status {
	if v.stopped.jobs == nil {
		return fit.Fits
	}
	mayBeLeft := v.mayLeave()
	isOnNewNodes := map[string]bool{}
	for _, placed := range v.now.Placement {
		isOnNewNodes[placed.Workload] = isOnNewNodes[placed.Workload] || placed.IsNew
	}
	isAnyLeft := false
	for _, first := range v.stopped.jobs {
		workload := v.stopped.byOwner[first.Object]
		if workload.jobs[0] != first {
			continue
		}
		affected := Affected{Object: first.Workload, Effect: Moves, Status: fit.Fits, Pods: workload.pods, Cause: workload.cause}
		found := &row{Affected: affected}
		found.startsOver = workload.ends
		v.judgeStopped(found, workload.jobs, mayBeLeft, isOnNewNodes[first.Workload])
		isAnyLeft = isAnyLeft || found.Status == fit.OrderDependent
		if !workload.isBlocked || found.Effect == Pending {
			v.rows = append(v.rows, found)
		}
	}
	if isAnyLeft && v.now.Placement == nil && v.place(v.stopped.jobs, fit.Now).Status.Compare(fit.Degraded) >= 0 {
		return fit.NoFit
	}
	return fit.Fits
}

// mayLeave asks of each job in the view of its own tier. It is nil where every run is complete.
func (v *verdict) mayLeave() map[*fit.Job]search.Proof {
	if v.now.Status.Schedules() {
		return nil
	}
	proofs := v.simulation.Of(v.now.Jobs).MayLeave(fit.Now)
	isPlaced := func(job *fit.Job) bool { return proofs[job] == search.None }
	grouped, tiers := v.byTier(slices.DeleteFunc(slices.Clone(v.stopped.jobs), isPlaced))
	for _, tier := range tiers {
		if tier > 0 {
			inView := v.view(tier).Of(v.now.Jobs).MayLeave(fit.Now)
			for _, job := range grouped[tier] {
				proofs[job] = inView[job]
			}
		}
	}
	return proofs
}

func (v *verdict) judgeStopped(found *row, jobs []*fit.Job, mayBeLeft map[*fit.Job]search.Proof, isOnNewNodes bool) {
	isProven := func(proof search.Proof) bool {
		return mayBeLeft != nil && slices.ContainsFunc(jobs, func(job *fit.Job) bool { return mayBeLeft[job] == proof })
	}
	alone := v.simulation.Of(jobs)
	status := fit.Fits
	needsAnswer := isProven(search.Exists) || isProven(search.Unknown) || v.now.Placement == nil && v.cluster.HasPools()
	if needsAnswer && !alone.PlainlyFits(fit.Now) {
		status = v.place(jobs, fit.Now).Status
	}
	switch {
	case status == fit.NoFit || status == fit.Degraded:
		found.Effect, found.Status = Pending, fit.NoFit
		found.explain = func() advice.Paragraphs { return v.explainAlone(jobs) }
	case isProven(search.Exists) && status != fit.Unverified && !v.now.HasUnverifiedNodes():
		found.Effect, found.Status = Pending, fit.OrderDependent
	case isProven(search.Exists) || isProven(search.Unknown):
		found.Effect, found.Status = Pending, fit.Unverified
	case alone.HasUnchecked() || v.Objects.MissingDetail(inventory.PodTemplates) != nil:
		found.Status = fit.Unverified
	case isOnNewNodes || status == fit.Declared:
		found.Status = fit.Declared
	}
}

// explainAlone is for jobs that do not fit now, even with no other pod to place.
func (s *state) explainAlone(jobs []*fit.Job) advice.Paragraphs {
	if empty := s.place(jobs, fit.Empty); empty.Placement == nil {
		return advice.Causes(empty.Simulation, empty.Answer)
	}
	now := s.place(jobs, fit.Now)
	return advice.Now(now.Simulation, now.Answer).Prefixed(besideJobs)
}

const besideJobs = "Beside the jobs that run now:"
