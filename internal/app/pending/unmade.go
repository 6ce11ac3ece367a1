package pending

import (
	"cmp"
	"context"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// findUnmade lists the jobs that have no waiting pod, and fewer than they want: a quota or a queue may keep them from making any.
func (s *Explainer) findUnmade(ctx context.Context, namespace string, overview *Overview) (jobs []reason.Ref) {
	objects := s.whole.Objects
	if api := s.Client.API(s.Cluster); api != nil {
		objects = live.WithEveryController(ctx, api, objects)
		s.byRef = objects.Controllers()
	}
	controllers := slices.DeleteFunc(objects.Kinds(), func(kind *inventory.Kind) bool { return !kind.MakesPods() })
	if gap := objects.Refused(controllers...); gap != nil {
		overview.Unread = "Jobs that have made no pod may be missing. " + gap.String()
	}
	running, waits := map[reason.Ref]int{}, map[reason.Ref]bool{}
	for pod := range objects.Pods.All() {
		for _, owner := range pod.Owners {
			running[owner]++
			waits[owner] = waits[owner] || !pod.IsRunning()
		}
	}
	for ref, controller := range s.controllers() {
		kind := s.Kinds.Titled(ref.Kind)
		isOwn := len(controller.OwnerReferences) == 0 || controller.OwnerReferences[0].Kind == kinds.CronJob
		isParked := controller.Spec.Suspend && controller.Labels.KueueQueue == "" && !objects.HasDefaultQueue(ref.Namespace)
		lacksPods := controller.LacksPods(running[ref]) || kind.Ends && ref.Kind != kinds.CronJob && running[ref] == 0
		if (namespace == "" || ref.Namespace == namespace) && isOwn && !isParked && !controller.HasEnded && !waits[ref] && lacksPods {
			jobs = append(jobs, ref)
		}
	}
	slices.SortFunc(jobs, func(a, b reason.Ref) int { return cmp.Compare(change.Title(a), change.Title(b)) })
	return jobs
}

// addUnmade gives each of those jobs a group of its own.
func (s *Explainer) addUnmade(ctx context.Context, overview *Overview, jobs []reason.Ref) {
	for i, ref := range jobs {
		if i >= mostGroups {
			overview.Others = append(overview.Others, change.Title(ref))
			continue
		}
		object, unread := s.findObject(ctx, ref)
		own := membersOf(&s.whole.Objects.Pods, ownedBy(ref))
		found, err := s.explainJob(ctx, ref, object, members{running: own.running}, unread)

		if err != nil || !found.Verdict.Passes() {
			overview.add(Group{Pods: []string{}, Owners: []string{change.Title(ref)}, Cards: found.cards, Example: found}, err)
		}
	}
}
