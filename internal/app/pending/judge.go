package pending

import (
	"context"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// subject is the pods that are to be placed now.
type subject struct {
	jobs []*fit.Job
	// owner is the object that a user made. owners has all that a queue may know the pods by.
	owner  reason.Ref
	owners []reason.Ref
}

// judgement is one subject on its way to a verdict.
type judgement struct {
	*Explainer
	*Diagnosis
	subject
	simulation *fit.Simulation
	now        fit.Answer
	step       fit.Step
}

// judge asks three questions in turn, and stops at the first yes:
// do the pods fit now, do they once the jobs that end have ended, and would they on a cluster with no workloads?
func (s *Explainer) judge(ctx context.Context, d *Diagnosis, asked subject) {
	j := &judgement{Explainer: s, Diagnosis: d, subject: asked, simulation: s.views.lasting.Of(asked.jobs)}
	j.now, j.step = j.simulation.Answer(fit.Now), stepOf(j.simulation)
	d.cards = j.simulation.Size().Cards
	if j.simulation.Size().Pods > 0 && j.now.Status != fit.Fits {
		d.Filters = filtersOf(j.simulation)
	}
	switch {
	case j.now.Status.Compare(fit.Degraded) < 0:
		j.concludeNotStopped()
	case j.simulation.Answer(fit.Empty).Status.Compare(fit.Degraded) < 0:
		j.concludeWaiting()
	case j.idle().Status.Compare(fit.Degraded) < 0:
		j.concludeHeld(ctx)
	default:
		j.concludeImpossible()
	}
	if j.now.Status.Compare(fit.Degraded) >= 0 {
		d.add(describeFilters(d.Filters, len(j.simulation.Cluster.Nodes)))
	}
	d.add(advice.Unchecked(j.simulation, j.now.Status).Texts()...)
}

func (j *judgement) idle() fit.Answer { return j.views.idle().Of(j.jobs).Answer(fit.Empty) }

func (j *judgement) stoppedBy() string { return "is stopped by " + advice.DescribeStep(j.step) + ". " }

// concludeNotStopped is for pods that nothing which was checked is sure to stop.
func (j *judgement) concludeNotStopped() {
	j.cause = "the check could not confirm why"
	isSaid := len(j.ClusterSays) > 0
	switch ahead := aheadInQueue(j.views.objects, j.owners); {
	case ahead != nil:
		j.cause = "behind an older job in a StrictFIFO queue"
		j.conclude(Waiting, "is stopped by its queue. Waiting will help once the job before it is admitted, or deleted.")
		j.addCause(ahead)
	case j.now.Status == fit.Fits && isSaid:
		j.conclude(Unconfirmed, "is stopped, the cluster says. The check sees nothing in its way, so it could not confirm that.")
	case j.now.Status == fit.Fits:
		j.cause = "it has room now"
		j.conclude(HasRoom, "has room now. Nothing that was checked stops it.")
	case j.now.Status == fit.Declared && j.isRefusedByAutoscaler:
		j.conclude(
			Unconfirmed,
			"gets no new node, the autoscaler says. The check finds a pool that would hold it, so it could not confirm that.",
		)
	case j.now.Status == fit.Declared:
		j.cause = "it needs a new node"
		j.conclude(Waiting, "is stopped by the nodes. Waiting will help, if the autoscaler adds one.")
	case j.now.Status == fit.OrderDependent:
		j.conclude(Unconfirmed, "may be stopped, depending on the nodes that the scheduler picks.")
	case isSaid:
		j.conclude(Unconfirmed, "is stopped, the cluster says. A part could not be checked, so the check could not confirm that.")
	default:
		j.conclude(Unconfirmed, "could not be fully checked. Nothing that could be checked stops it.")
	}
	j.add(advice.Now(j.simulation, j.now).Texts()...)
}

// concludeWaiting is for pods that fit once the jobs that end have ended.
func (j *judgement) concludeWaiting() {
	j.cause = j.describeShortage("running jobs")
	if j.simulation.Answer(fit.Empty).Status == fit.Unverified {
		j.conclude(Waiting, j.stoppedBy()+"Waiting may help: running jobs leave too little, and a part could not be checked.")
	} else {
		j.conclude(Waiting, j.stoppedBy()+"Waiting will help: it fits once running jobs end.")
	}
	j.addCausesOfNow()
	j.addWaysToStart()
}

// concludeHeld is for pods whose room or quota is held for good.
func (j *judgement) concludeHeld(ctx context.Context) {
	j.cause = j.describeShortage("pods that do not end")
	j.conclude(Stopped, j.stoppedBy()+"Waiting will not help: the room is held by pods that do not end, or by those of its own job.")
	j.addCausesOfNow()
	j.addHolders(ctx)
	j.addWaysToStart()
}

// concludeImpossible is for pods that would not fit even with the cluster to themselves.
func (j *judgement) concludeImpossible() {
	idle := j.views.idle().Of(j.jobs)
	answer := idle.Answer(fit.Empty)
	j.cause = "refused by " + advice.DescribeStep(j.step)
	if j.step == fit.StepNodes {
		j.cause = "no nodes would hold it, even empty"
	}
	ending, causes := "Waiting will not help.", advice.Causes(idle, answer).Texts()
	switch {
	case answer.Status == fit.Degraded:
		j.cause = "nodes are down, or its queue is closed"
		ending = "Waiting will help only once that is repaired or opened."
	// With no workloads, the pods that it must follow would be gone too.
	case j.simulation.NeedsOthers() && j.now.Stuck != nil && len(j.now.Stuck.Obstacles) > 0:
		ending = "Waiting will help only if the pods that it must be near get room beside them."
		causes = advice.Now(j.simulation, j.now).Texts()
	case j.isRefusedByAutoscaler && j.lacksCardsEverywhere():
		j.cause = "the autoscaler adds no node for it"
		causes = []string{"No node has its cards now, and the autoscaler has said why it adds none. Change the pod or the pool to suit. " +
			"To check it against the pools at zero, give --plan the output of `terraform show -json`."}
	}
	j.conclude(Stopped, j.stoppedBy()+ending)
	j.add(causes...)
}

// lacksCardsEverywhere reports whether no node that the pods could use is even meant to have their cards.
func (j *judgement) lacksCardsEverywhere() bool {
	for pod, on := range j.simulation.Pods() {
		isExplained := slices.ContainsFunc(pod.Notes, func(note fit.Note) bool { return reason.IsPluginFault(note.Cause) })
		if on.Cards() == nil || isExplained || on.Cluster.HasPools() || len(on.Cluster.Where(on.Cards().Exists)) > 0 {
			return false
		}
	}
	return true
}

func (j *judgement) addCausesOfNow() {
	now := j.now
	// For one pod, the nodes' part is in its filters.
	if j.simulation.Size().Pods == 1 && j.step == fit.StepNodes {
		now.Stuck, now.Causes = nil, nil
	}
	j.add(advice.Now(j.simulation, now).Texts()...)
}

func (j *judgement) addWaysToStart() {
	if j.step == fit.StepNodes && !j.isSurvey {
		j.addMoves()
	}
	if sets := j.jobs[0].PodSets; len(j.jobs) == 1 && len(sets) == 1 {
		j.add(advice.SizeThatStartsNow(j.simulation.Cluster.Count(sets[0])))
	}
}

// describeShortage says in a few words why the pods do not fit now.
func (j *judgement) describeShortage(holders string) string {
	if j.step != fit.StepNodes {
		return "no room in " + advice.DescribeStep(j.step) + ", for " + holders
	}
	for pod, on := range j.simulation.Pods() {
		cards := on.Cards()
		if cards == nil || on.OnNodes()[fit.NowAtMost] >= pod.Set.Count {
			continue
		}
		var free, byCards int64
		for _, node := range on.Cluster.Where(on.Takes) {
			if on.Cluster.Nodes[node].Pool == nil {
				free, byCards = free+max(cards.On(node, fit.Now), 0), byCards+cards.PodsThatFit(node, fit.Now)
			}
		}
		switch {
		case byCards >= pod.Set.Count:
			return "the nodes with free cards lack CPU, memory or the like"
		case free >= cards.Amount*pod.Set.Count:
			return "the free cards are spread over too many nodes"
		}
		return "its cards are held by " + holders
	}
	return "its room is held by " + holders
}

// stepOf is the first step that lets too few pods through now.
func stepOf(simulation *fit.Simulation) fit.Step {
	for _, job := range simulation.Jobs {
		for _, limit := range job.Limits {
			return limit.Step
		}
	}
	for pod := range simulation.Pods() {
		for _, limit := range pod.AllLimits() {
			if limit.Allows[fit.NowAtMost] < pod.Set.Count {
				return limit.Step
			}
		}
	}
	for pod, on := range simulation.Pods() {
		if pod.Queue != nil && on.OnNodes()[fit.NowAtMost] >= pod.Set.Count && pod.Constraints == nil {
			return fit.StepQueue
		}
	}
	return fit.StepNodes
}
