package check

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// addNextRunRows is for the workloads that stay as they are, and whose next run would start today and does not after the change.
func (v *verdict) addNextRunRows() {
	if !v.touched().IsAny() {
		return
	}
	isUpdated := map[reason.Ref]bool{}
	for _, update := range v.outcome.Updates {
		isUpdated[update.Object] = !update.IsUnchanged
	}
	for _, run := range v.objects.NextRuns() {
		owner := run.Pod.Owner()
		if isUpdated[owner] {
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
