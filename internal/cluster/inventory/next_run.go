package inventory

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// JobTemplate is what is kept of a CronJob's.
type JobTemplate struct {
	Spec struct {
		Parallelism *int64      `json:"parallelism,omitzero"`
		Completions *int64      `json:"completions,omitzero"`
		Template    PodTemplate `json:"template"`
	} `json:"spec"`
}

// NextRun is the pods that a workload will make later, with no edit to it.
type NextRun struct {
	Pod   *Pod
	Count int64
}

// NextRuns has those of the CronJobs, and of the workloads that an autoscaler has scaled to 0.
func (i *Inventory) NextRuns() []NextRun { return slices.Concat(i.scheduledRuns(), i.runsFromZero()) }

func (i *Inventory) scheduledRuns() (runs []NextRun) {
	for _, cron := range i.controllersOf(i.Registry.Titled(kinds.CronJob)).Items {
		if cron.Spec.JobTemplate == nil || cron.Spec.Suspend {
			continue
		}
		job := cron.Spec.JobTemplate.Spec
		count := ptr.Deref(job.Parallelism, 1)
		count = min(count, ptr.Deref(job.Completions, count))
		runs = append(runs, i.RunOf(cron.Ref(kinds.CronJob), &job.Template, count))
	}
	return runs
}

// runsFromZero leaves out the workloads with no autoscaler, which may have been stopped for good.
func (i *Inventory) runsFromZero() (runs []NextRun) {
	autoscalers := i.AutoscalersByTarget()
	for _, title := range []string{kinds.Deployment, kinds.StatefulSet} {
		for _, workload := range i.controllersOf(i.Registry.Titled(title)).Items {
			ref := workload.Ref(title)
			if autoscalers[ref] != nil && workload.isAtZero() && workload.Spec.Template != nil {
				runs = append(runs, i.RunOf(ref, workload.Spec.Template, autoscalers[ref].Floor()))
			}
		}
	}
	return runs
}

// RunOf is so many pods of a template.
func (i *Inventory) RunOf(owner reason.Ref, template *PodTemplate, count int64) NextRun {
	return NextRun{i.PodOf(owner, template.Typed()), min(count, fit.MaxPods)}
}

// PodSet has yet to pass admission.
func (r NextRun) PodSet() *fit.PodSet {
	set := r.Pod.SetOf(r.Count)
	set.IsMadeAgain, set.Template.Spec.Priority = false, nil
	return set
}
