package pending

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/check"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// explainJob takes a nil object where only its pods were found. unread says why, if the object could not be read.
func (s *Explainer) explainJob(ctx context.Context, ref reason.Ref, object *manifest.Object, pods members, unread error) (*Diagnosis, error) {
	d, status := newDiagnosis(ref), manifest.Status{}
	if object != nil {
		status = object.Status()
	}
	isTrue := func(types ...string) (found *inventory.Condition) {
		for _, conditionType := range types {
			found = cmp.Or(found, status.Conditions.Find(conditionType, corev1.ConditionTrue))
		}
		return found
	}
	if failure := isTrue("Failed", "ReplicaFailure"); failure != nil {
		d.quote(ref, failure.Reason, failure.Message)
	}
	var err error
	switch {
	case isTrue("Complete", "Completed", "Succeeded") != nil:
		d.conclude(Ended, "has ended: it is complete.")
	case len(pods.waiting) > 0:
		err = s.explainWaiting(ctx, d, pods.waiting)
	case len(pods.rejected) > 0 && len(pods.running) == 0:
		err = s.explainRejected(ctx, d, pods.rejected)
	case isTrue("Failed") != nil:
		d.conclude(Failed, "has failed, and makes no more pods.")
	case object == nil:
		d.conclude(Running, "has "+wording.Counted(len(pods.running), "pod")+" on nodes, and none that waits.")
		d.add("The object itself was not read, so pods that it has not made were not counted.")
	default:
		err = s.explainUnmade(ctx, d, object, pods)
	}
	quoteContainers(d, pods.running)
	if unread != nil {
		d.add(diagnostic.Sentence(unread))
	}
	return d, err
}

// explainUnmade is for an object none of whose pods waits. It checks the whole job as if it were submitted again.
func (s *Explainer) explainUnmade(ctx context.Context, d *Diagnosis, object *manifest.Object, pods members) error {
	ref, isSuspended := object.Ref(""), object.Status().IsSuspended
	question := check.Question{Cluster: s.Cluster, Offered: s.Offered()}
	question.Workloads = []check.Workload{{Name: ref.Name, Count: 1, Objects: []*manifest.Object{object}}}
	simulation, err := check.Simulate(ctx, s.Client, question)
	if err != nil {
		return err
	}
	wanted, running := simulation.Size().Pods, int64(len(pods.running))
	switch {
	case running > 0 && running >= wanted:
		d.conclude(Running, "has all its pods on nodes already.")
		return nil
	case wanted == 0 && !slices.ContainsFunc(simulation.Jobs, func(job *fit.Job) bool { return job.Limits != nil || job.Unchecked != nil }):
		d.conclude(Ended, "wants no pods.")
		return nil
	}
	objects, err := s.readWhole(ctx)
	if err != nil {
		return err
	}
	isQueued := false
	for pod := range simulation.Pods() {
		isQueued = isQueued || pod.Queue != nil || pod.Set.Demand.KueueQueue != ""
	}
	if isQueued && !isSuspended && ref.Kind == "Job" {
		// Kueue has admitted it, and its quota is in use by this very job.
		for pod := range simulation.Pods() {
			pod.Set.IsDequeued = true
		}
		simulation = simulation.Cluster.Simulate(simulation.Jobs)
	}
	quoteQueues(d, objects, ref.Namespace, []reason.Ref{ref}, "", isQueued)
	s.quoteEvents(ctx, d, ref)
	if err := s.judge(ctx, d, simulation, map[reason.Ref]bool{}); err != nil {
		return err
	}
	if isSuspended {
		d.suspend(isQueued)
	}
	if len(pods.rejected) > 0 {
		summary, verdict := d.Summary, d.Verdict
		err = s.explainRejected(ctx, d, pods.rejected)
		if !verdict.Passes() {
			d.Summary, d.Verdict = summary, verdict
		}
	}
	return err
}

// suspend puts that first, and keeps what would stop the job once it is resumed.
func (d *Diagnosis) suspend(isQueued bool) {
	before, verdict := d.Summary, d.Verdict
	switch {
	case !isQueued:
		d.conclude(Suspended, "is suspended, and names no queue that would resume it. Waiting will not help: set spec.suspend to false.")
	case (verdict == HasRoom || verdict == Unconfirmed) && len(d.ClusterSays) == 0:
		d.conclude(Suspended, "is suspended: Kueue has not admitted it. The check sees nothing in its way, so it could not confirm why.")
	default:
		d.conclude(Suspended, "is suspended: Kueue has not admitted it.")
	}
	if verdict != HasRoom && verdict != Unconfirmed {
		d.Summary += " " + before
	}
}
