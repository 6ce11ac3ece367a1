package check

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// resumeCronJobs checks each CronJob that the change applies as it is, if the rest of the change makes its next run worse.
func (v *verdict) resumeCronJobs() {
	if v.outcome.Edits == nil {
		return
	}
	for _, update := range v.outcome.Updates {
		if !update.IsUnchanged || update.Schedule == "" {
			continue
		}
		after := v.simulation.Of(update.Submitted).Verdict().Status
		if after.Compare(v.before().Simulate(update.Submitted).Verdict().Status) > 0 {
			update.Jobs, update.IsUnchanged = update.Submitted, false
		}
	}
}

// addCronJobRows is for the cluster's other CronJobs, whose next run would start today and does not after the change.
func (v *verdict) addCronJobRows() {
	if !v.touched().IsAny() {
		return
	}
	for _, run := range v.objects.NextRuns() {
		owner := run.Pod.Owner()
		isApplied := slices.ContainsFunc(v.outcome.Updates, func(update *change.Update) bool { return update.Object == owner })
		if isApplied {
			continue
		}
		jobs := []*fit.Job{fit.JobOf(run.PodSet())}
		after := v.place(jobs, fit.Empty)
		if after.Status.Schedules() || !v.before().Simulate(jobs).Verdict().Status.Schedules() {
			continue
		}
		found := v.row(owner, CannotRestart, v.causeOfRun(run))
		found.Pods, found.Status = run.Count, after.Status
		found.explain = func() advice.Paragraphs {
			causes := advice.Causes(after.Simulation, after.Answer)
			return slices.Concat(causes, advice.Unchecked(after.Simulation, after.Status)).Prefixed("At its next run:")
		}
	}
}

// causeOfRun takes an edit to a node, where none to another object bears on the run.
func (v *verdict) causeOfRun(run inventory.NextRun) string {
	if touched := v.touched(); touched.Causes(run.Pod) != nil {
		return touched.Likeliest(run.Pod, "")
	}
	isOfNode := func(edit inventory.Edit) bool { return edit.Kind == inventory.NodeKind }
	return v.outcome.Edits[max(slices.IndexFunc(v.outcome.Edits, isOfNode), 0)].Cause
}
