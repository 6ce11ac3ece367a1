package pending

import (
	"context"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// explainJob takes a nil object where the source does not have it whole. unread says why, if it could not be read.
func (s *Explainer) explainJob(
	ctx context.Context,
	ref reason.Ref,
	object *manifest.Object,
	pods members,
	unread error,
) (*Diagnosis, error) {
	d, status := newDiagnosis(ref), inventory.Status{}
	if object != nil {
		status = object.Status()
	}
	if failure := status.Failure(); failure != nil {
		d.quote(ref, failure.Reason, failure.Message)
	}
	var err error
	switch {
	case status.HasEnded() && !status.HasFailed():
		d.conclude(Ended, "has ended: it is complete.")
	case pods.waiting != nil:
		err = s.explainWaiting(ctx, d, pods.waiting)
	case pods.rejected != nil && pods.running == nil:
		err = s.explainRejected(ctx, d, pods.rejected)
	case status.HasFailed():
		d.cause = "it has failed"
		d.conclude(Failed, "has failed, and makes no more pods.")
	case object == nil:
		explainUnseen(d, s.controllers()[ref], len(pods.running))
	default:
		err = s.explainUnmade(ctx, d, object, pods)
	}
	quoteContainers(d, pods.running)
	if unread != nil {
		d.add(diagnostic.Sentence(unread))
	}
	return d, err
}

// explainUnseen is for an object of which the source has at most the number of its replicas.
func explainUnseen(d *Diagnosis, controller *inventory.Controller, running int) {
	switch {
	case controller != nil && controller.HasEnded:
		d.conclude(Ended, "has ended.")
	case controller != nil && (controller.LacksPods(running) || running == 0 && controller.Spec.Replicas == nil && d.Kind != kinds.CronJob):
		d.cause = "it has not made all its pods"
		d.conclude(
			Unconfirmed,
			"has not made all its pods. A snapshot has no templates to say why: ask the cluster, or a dump with its kind.",
		)
	default:
		d.conclude(Running, "has "+wording.Counted(running, "pod")+" on nodes, and none that waits.")
		d.add("The object itself was not read, so pods that it has not made were not counted.")
	}
}

// explainUnmade is for an object none of whose pods waits. It checks those that it has yet to make.
func (s *Explainer) explainUnmade(ctx context.Context, d *Diagnosis, object *manifest.Object, pods members) error {
	ref, status := d.ref(), object.Status()
	if err := s.prepare(ctx, nil, map[reason.Ref]bool{ref: true}); err != nil {
		return err
	}
	jobs, err := object.Jobs(manifest.Setting{Namespace: ref.Namespace, Objects: s.views.objects, Offered: s.Offered()})
	if err != nil {
		return err
	}
	whole := &change.Update{Submitted: jobs}
	wanted, running := whole.Pods(), int64(len(pods.running))
	isFlawed := slices.ContainsFunc(jobs, func(job *fit.Job) bool { return job.Limits != nil || job.Unchecked != nil })
	switch isUpdating := jobs[0].Rollout != nil && status.IsUpdating(); {
	case wanted == 0 && !isFlawed:
		d.conclude(Ended, "wants no pods.")
		return nil
	case running >= wanted && running > 0 && !isUpdating:
		d.conclude(Running, "has all its pods on nodes already.")
		return nil
	case status.IsPaused:
		d.cause = "it is paused"
		d.conclude(Suspended, "is paused, and makes no new pods. Waiting will not help: run `kubectl rollout resume`.")
		return nil
	case isUpdating && running >= wanted:
		jobs = whole.Newest(1, jobs[0].Rollout.Replicas)
	case running > 0:
		jobs = whole.Newest(wanted-running, wanted)
	}
	isQueued := s.views.objects.HasDefaultQueue(ref.Namespace)

	for _, job := range jobs {
		for _, set := range job.PodSets {
			isQueued = isQueued || set.Demand.KueueQueue != ""
			// Once Kueue has admitted it, the quota is in use by this very job.
			set.IsDequeued = isQueued && !status.IsSuspended && set.IsOneJob
		}
	}
	quoteQueues(d, s.views.objects, []reason.Ref{ref}, "", isQueued)
	s.quoteEvents(ctx, d, ref)
	s.judge(ctx, d, subject{jobs: jobs, owner: ref, owners: []reason.Ref{ref}})
	if status.IsSuspended {
		d.suspend(isQueued)
	}
	if pods.rejected != nil {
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
		d.cause = "it is suspended"
		d.conclude(Suspended, "is suspended, and names no queue that would resume it. Waiting will not help: set spec.suspend to false.")
	case (verdict == HasRoom || verdict == Unconfirmed) && len(d.ClusterSays) == 0:
		d.cause = "Kueue has not admitted it"
		d.conclude(Suspended, "is suspended: Kueue has not admitted it. The check sees nothing in its way, so it could not confirm why.")
	default:
		d.conclude(Suspended, "is suspended: Kueue has not admitted it.")
	}
	if verdict != HasRoom && verdict != Unconfirmed {
		d.Summary += " " + before
	}
}
