package check

import (
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// verdict is what one change comes to. Its words are worked out only for the one that is shown.
type verdict struct {
	*checker
	change  change.Change
	outcome *change.Outcome
	touched func() change.Touched
	*state
	// submitted has the jobs of the specs and of the manifests, and stopped those of the pods that are made again.
	submitted []*fit.Job
	stopped   *stoppedPods
	turns     [][]*fit.Job

	status, statusNow fit.Status
	empty, now        placing
	rows              []*row
	// findings are about no one pod.
	findings fit.Findings
	domains  map[string]fit.Status
}

// judge is the one function that gives a change its status.
func (c *checker) judge(whole change.Change) (*verdict, error) {
	if whole.Choices != nil {
		return c.judgeChoices(whole)
	}
	v, err := c.apply(whole)
	if err != nil {
		return nil, err
	}
	if whole.Choices = v.victimChoices(); whole.Choices != nil {
		return c.judgeChoices(whole)
	}
	v.placeAll()
	if err = c.ctx.Err(); err != nil || v.outcome.Spare == nil || v.statusNow.Schedules() && v.status.Schedules() {
		return v, err
	}
	// So far the pods that a scale-down stops were all taken to stay.
	whole.Choices = v.outcome.Spare
	if v.state.simulation.Of(v.submitted).Size().Pods == 0 && v.stopped.jobs == nil {
		whole = whole.FirstWay() // With nothing to place, only their number matters.
	}
	return c.judge(whole)
}

// apply is for a change that has no choices. Its verdict has no status yet.
func (c *checker) apply(whole change.Change) (*verdict, error) {
	outcome, err := whole.Apply(c.Objects, c.Offers.Demands())
	if err != nil {
		return nil, err
	}
	v := &verdict{checker: c, change: whole, outcome: outcome, touched: sync.OnceValue(outcome.Touched), findings: outcome.Findings}
	v.state = newState(outcome.After, whole.PoolsAfter, c.Build)
	return v, v.submit()
}

// placeAll gives the verdict its rows and its statuses.
func (v *verdict) placeAll() {
	stops := slices.Concat(v.outcome.Stopped, v.makeRoomForDaemonSets())
	v.stopped = v.sortStops(stops)
	v.bindDaemonSets()
	v.turns = turnsOf(v.outcome.Updates, v.submitted)

	v.empty = v.placeEachTurn(fit.Empty)
	v.now = v.empty
	if v.simulation.Of(slices.Concat(v.submitted, v.stopped.jobs)).MayDifferNow() {
		v.now = v.placeEachTurn(fit.Now)
	}
	floor := v.addStoppedRows()
	v.addPreemptedRows()
	v.addRestartRows()
	v.addTiedRows()
	v.addNextRunRows()
	v.addDrainedQueueRows()
	v.addOfferRows()
	v.checkGroupsAtZero()
	v.checkPodsAreKnown()

	for _, row := range v.rows {
		floor = fit.Worst(floor, row.Status)
	}
	if v.findings.Unchecked != nil {
		floor = fit.Worst(floor, fit.Unverified)
	}
	if v.findings.Limits != nil {
		floor = fit.NoFit
	}
	v.status, v.statusNow = fit.Worst(v.empty.worst(), floor), fit.Worst(v.now.worst(), floor)
}

// mostDryRuns bounds the pod sets of one question that the API server is asked about.
const mostDryRuns = 100

// submit gathers the jobs that the question itself brings.
func (v *verdict) submit() error {
	for _, asked := range v.Specs {
		set := fit.PodSetOf(asked.Demand, asked.Count)
		if len(asked.Demand.Namespaces) > 1 {
			set.Demand.Namespaces = []string{v.cluster.Count(set).Pod.Namespace}
		}
		set.Name = asked.Name
		job := fit.JobOf(set)
		job.Workload = asked.Name
		v.submitted = append(v.submitted, job)
	}
	v.submitted = append(v.submitted, v.outcome.Jobs()...)
	var pods, sets int64
	for _, job := range v.submitted {
		pods += job.Pods()
		for _, set := range job.PodSets {
			sets++
			if sets <= mostDryRuns && !set.IsMadeAgain {
				v.DryRun(set)
			}
		}
	}
	if pods > fit.MaxPods {
		return manifest.ErrTooManyPods
	}
	return nil
}

// placeEachTurn gives the worst. If all the jobs fit at once, that is all that it tries.
func (v *verdict) placeEachTurn(scenario fit.Scenario) placing {
	worst := v.placeAndRoll(slices.Concat(v.submitted, v.stopped.jobs), scenario)
	if len(v.turns) == 1 || worst.worst() == fit.Fits {
		return worst
	}
	for i, turn := range v.turns {
		if found := v.placeAndRoll(slices.Concat(turn, v.stopped.jobs), scenario); i == 0 || found.worst().Compare(worst.worst()) > 0 {
			worst = found
		}
	}
	return worst
}

func (v *verdict) placeAndRoll(jobs []*fit.Job, scenario fit.Scenario) placing {
	found := v.place(jobs, scenario)
	if found.Placement != nil && found.Status != fit.OrderDependent {
		found.stalls = v.followRollouts(jobs, scenario)
	}
	return found
}

// checkPodsAreKnown is for a change that could stop or strand pods which the source does not show.
func (v *verdict) checkPodsAreKnown() {
	gap := v.Objects.Missing(inventory.PodKind)
	if gap != nil && !v.Objects.Planned && !v.IsOfOffers && v.touched().IsAny() {
		v.findings.CannotRead(reason.Ref{Kind: "pods that the change may stop"}, gap)
	}
}

// checkGroupsAtZero is for the pods that an autoscaler adds later. They need not fit beside the others, only on a cluster with no workloads.
func (v *verdict) checkGroupsAtZero() {
	idle := sync.OnceValue(func() *fit.Cluster { return v.Build(v.outcome.Reconciled.Under(fit.NoWorkloads), v.pools) })
	for _, job := range v.submitted {
		for _, set := range job.OnDemand {
			result := idle().Count(set)
			cause := reason.Later(func() reason.Cause {
				why := "It starts with no pods. Once it is scaled up: " + advice.Reasons(result)[0]
				return reason.At{Where: set.Origin.String() + ": " + set.Title(), Cause: reason.Remark{Finding: why}}
			})
			if result.Status == fit.NoFit {
				v.findings.Refuse(fit.StepNodes, cause)
			} else if !result.Status.Schedules() {
				v.findings.CannotCheck(cause)
			}
		}
	}
}
