package inventory

import (
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

const cronJobTitle = "CronJob"

// JobTemplate is what is kept of a CronJob's.
type JobTemplate struct {
	Spec struct {
		Parallelism *int64      `json:"parallelism,omitzero"`
		Completions *int64      `json:"completions,omitzero"`
		Template    PodTemplate `json:"template"`
	} `json:"spec"`
}

// NextRun is the pods that a CronJob will make.
type NextRun struct {
	Pod   *Pod
	Count int64
}

// NextRuns leaves out the CronJobs that are suspended.
func (i *Inventory) NextRuns() (runs []NextRun) {
	for _, cron := range i.controllersOf(i.Registry.Titled(cronJobTitle)).Items {
		if cron.Spec.JobTemplate == nil || cron.Spec.Suspend {
			continue
		}
		job := cron.Spec.JobTemplate.Spec
		count := ptr.Deref(job.Parallelism, 1)
		pod := i.PodOf(cron.Ref(cronJobTitle), job.Template.Typed())
		runs = append(runs, NextRun{pod, min(count, ptr.Deref(job.Completions, count), fit.MaxPods)})
	}
	return runs
}

// PodSet has yet to pass admission.
func (r NextRun) PodSet() *fit.PodSet {
	set := r.Pod.SetOf(r.Count)
	set.IsMadeAgain, set.Template.Spec.Priority = false, nil
	return set
}
