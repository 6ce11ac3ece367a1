package pending

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// mostHolders bounds the workloads that are named as being in the way.
const mostHolders = 3

// holders lists the pods that will not go by themselves, and that have what the subject needs.
func (j *judgement) holders() (pods []*fit.RunningPod) {
	if j.step == fit.StepNodes {
		pods = j.simulation.Obstacles().Running
	} else {
		for pod := range j.views.objects.Pods.All() {
			isWaitingItself := pod.Owner() == j.owner && !pod.IsRunning()
			if pod.Namespace == j.owner.Namespace && !isWaitingItself {
				pods = append(pods, &pod.RunningPod)
			}
		}
		slices.SortStableFunc(pods, func(a, b *fit.RunningPod) int {
			return cmp.Or(cmp.Compare(b.Cards(), a.Cards()), cmp.Compare(b.Takes(spec.CPU), a.Takes(spec.CPU)))
		})
	}
	return slices.DeleteFunc(pods, func(pod *fit.RunningPod) bool { return pod.Lifetime != fit.Service })
}

// addHolders says of each workload that is in the way why it will stay there.
func (j *judgement) addHolders(ctx context.Context) {
	var owners []reason.Ref
	names := map[reason.Ref][]string{}
	for _, pod := range j.holders() {
		if names[pod.Owner()] == nil {
			owners = append(owners, pod.Owner())
		}
		names[pod.Owner()] = append(names[pod.Owner()], pod.Title())
	}
	if names[j.owner] != nil {
		j.add(j.describeOwnPods(ctx, names[j.owner]))
	}
	owners = slices.DeleteFunc(owners, func(owner reason.Ref) bool { return owner == j.owner })
	for _, owner := range owners[:min(len(owners), mostHolders)] {
		neverStarts := slices.ContainsFunc(j.views.neverStart, func(pod *inventory.Pod) bool { return pod.Owner() == owner })
		switch subject := belong(names[owner]); {
		case neverStarts:
			const format = "%s to the %s, which fits no node. It will never start, and holds its quota all the same. Delete it."
			j.add(fmt.Sprintf(format, subject, owner))
		case j.views.own[owner]:
			j.add(fmt.Sprintf("%s to the %s, which itself waits for more room.", subject, owner))
		case owner.Kind == podKind:
			j.add(fmt.Sprintf("The pod %s restarts whenever it exits, so it does not end.", owner.ID()))
		default:
			j.add(fmt.Sprintf("%s to the %s, whose pods do not end.", subject, owner))
		}
	}
}

func belong(pods []string) string {
	return wording.Few(pods) + " " + wording.Agree(len(pods), "belongs", "belong")
}

// describeOwnPods tells a stalled update from a job that is too large. It gives a setting only if the pods start with it.
func (j *judgement) describeOwnPods(ctx context.Context, names []string) string {
	subject := fmt.Sprintf("%s to the same %s", belong(names), j.owner)
	object, _ := j.findObject(ctx, j.owner) // Without it, less is said.
	old := j.oldPods(object)
	if old == nil {
		return subject + ", which the cluster cannot hold whole. Make it smaller, or add nodes."
	}
	subject += ", whose update has stalled: the old pods hold what the new ones need."
	j.cause = "its update has stalled"
	var rollout *fit.Rollout
	if object != nil {
		if jobs, err := object.Jobs(manifest.Setting{Namespace: j.owner.Namespace, Objects: j.views.objects}); err == nil {
			rollout = jobs[0].Rollout
		}
	}
	switch {
	case rollout == nil:
		return subject
	case rollout.MaxUnavailable == 0 && j.startsWithout(old[:max(len(old)/int(rollout.Replicas), 1)], rollout.IsAllAtOnce):
		return subject + " " + reason.HowToRollInPlace(j.owner)
	case j.owner.Kind == kinds.Deployment && j.startsWithout(old, false):
		return subject + " Set the strategy's type to Recreate, which stops them all first."
	}
	return subject + " Stopping them would not make enough room."
}

// oldPods has the owner's running pods that are of an earlier revision than those which wait. It is nil where no update is under way.
func (j *judgement) oldPods(object *manifest.Object) []*inventory.Pod {
	own := membersOf(&j.views.objects.Pods, func(pod *inventory.Pod) bool { return pod.Owner() == j.owner })
	if own.waiting == nil {
		if object == nil || !object.Status().IsUpdating() {
			return nil
		}
		asked := j.jobs[0].PodSets[0].Requests()
		others := slices.DeleteFunc(slices.Clone(own.running), func(pod *inventory.Pod) bool { return maps.Equal(pod.Amounts(), asked) })
		if len(others) > 0 {
			return others
		}
		return own.running
	}
	// Of some kinds, one revision has several controllers under it.
	if kind := j.Kinds.Titled(j.owner.Kind); kind == nil || kind.Ends || len(kind.Makes) != 1 || j.owner.Kind == "LeaderWorkerSet" {
		return nil
	}
	old := slices.DeleteFunc(own.running, func(pod *inventory.Pod) bool { return pod.Controller() == own.waiting[0].Controller() })
	if len(old) == 0 {
		return nil
	}
	return old
}

// startsWithout reports whether the next pod, or else all of them, would start once some pods are gone.
func (j *judgement) startsWithout(pods []*inventory.Pod, needsAll bool) bool {
	var edits []inventory.Edit
	for _, pod := range pods {
		edits = append(edits, inventory.Delete(inventory.PodKind, pod, ""))
	}
	jobs := j.jobs
	if !needsAll {
		next := *jobs[0].PodSets[0]
		next.Count = 1
		jobs = []*fit.Job{fit.JobOf(&next)}
	}
	without, _ := j.views.objects.Apply(edits)
	return j.whole.Build(without, nil).Simulate(jobs).Answer(fit.Now).Status.Schedules()
}
