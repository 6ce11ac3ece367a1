package pending

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const kueueGate = "kueue.x-k8s.io/admission"

// setsOf has a set for the waiting pods that are alike, and the first pod of each.
func setsOf(objects *inventory.Inventory, pods []*inventory.Pod) (all []*fit.PodSet, firsts []*inventory.Pod) {
	type likeness struct {
		*inventory.Template
		fit.Labels
	}
	alike := map[likeness]*fit.PodSet{}
	for _, pod := range pods {
		set := setOf(objects, pod)
		key := likeness{pod.Template, pod.Labels}
		// Labels matter only to the rules between pods.
		if template := &set.Template.Spec; template.Affinity == nil && template.TopologySpreadConstraints == nil {
			common := pod.Labels.Map()
			maps.DeleteFunc(common, func(key, _ string) bool {
				return strings.HasSuffix(key, "-index") || strings.HasSuffix(key, "pod-name")
			})
			key.Labels = fit.LabelsOf(common)
		}
		if alike[key] != nil {
			alike[key].Count++
			continue
		}
		alike[key] = set
		all, firsts = append(all, set), append(firsts, pod)
	}
	return all, firsts
}

// setOf is one waiting pod as the engine takes it.
func setOf(objects *inventory.Inventory, pod *inventory.Pod) *fit.PodSet {
	set := pod.SetOf(1)
	set.Job, set.Exists, set.IsMadeAgain = pod.Ref(), true, false
	set.IsDequeued = !slices.Contains(set.Template.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: kueueGate})
	if set.IsDequeued {
		set.Demand.KueueQueue = ""
	}
	for i, volume := range set.Template.Spec.Volumes {
		// Its claim has been made by now, unless the source is older than that.
		made := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name + "-" + volume.Name}
		isIt := func(claim *inventory.VolumeClaim) bool {
			return claim.Namespace == pod.Namespace && claim.Name == made.ClaimName
		}
		if volume.Ephemeral != nil && slices.ContainsFunc(objects.VolumeClaims.Items, isIt) {
			set.Template.Spec.Volumes[i].VolumeSource = corev1.VolumeSource{PersistentVolumeClaim: made}
		}
	}
	return set
}

// gateOf is one that holds the pods and is not Kueue's, or empty.
func gateOf(set *fit.PodSet) string {
	for _, gate := range set.Template.Spec.SchedulingGates {
		if gate.Name != kueueGate {
			return gate.Name
		}
	}
	return ""
}

// explainWaiting is for some pods of one job that have no node.
func (s *Explainer) explainWaiting(ctx context.Context, d *Diagnosis, pods []*inventory.Pod) error {
	first := pods[0]
	objects, err := s.readWhole(ctx)
	if err != nil {
		return err
	}
	job := &fit.Job{Workload: d.Name, Object: d.ref(), Origin: voice.Origin}
	gangName := first.Typed().Annotations[rules.GangAnnotation]
	pods = withGang(objects, job, pods, gangName)
	if err := s.prepare(ctx, pods, map[reason.Ref]bool{first.Owner(): true}); err != nil {
		return err
	}
	var firsts []*inventory.Pod
	job.PodSets, firsts = setsOf(objects, pods)
	var heldBy string
	for i, pod := range firsts {
		heldBy = cmp.Or(heldBy, gateOf(job.PodSets[i]))
		quotePod(d, pod)
	}
	owners := append(slices.Clip(first.Owners), first.Ref())
	quoteQueues(d, objects, owners, gangName, !job.PodSets[0].IsDequeued)
	s.quoteEvents(ctx, d, first.Ref())
	s.judge(ctx, d, subject{jobs: []*fit.Job{job}, owner: first.Owner(), owners: owners})

	switch scheduler := job.PodSets[0].Template.Spec.SchedulerName; {
	case heldBy != "" && d.Verdict == Stopped:
		d.add("It is also held by the scheduling gate " + heldBy + ".")
	case heldBy != "":
		d.cause = "held by the gate " + heldBy
		d.conclude(Held, "is held by the scheduling gate "+heldBy+". Waiting will help only if whatever set that takes it off.")
	case !rules.KnowsScheduler(scheduler) && d.Verdict != Stopped && len(d.ClusterSays) == 0:
		d.cause = "no word from the scheduler " + scheduler
		const fix = "Check that a scheduler of that name runs, or remove schedulerName."
		d.conclude(Unconfirmed, "waits for the scheduler "+scheduler+", which has said nothing of it. "+fix)
	}
	return nil
}

// withGang adds the pods without which Volcano starts none. It refuses the job where the gang has too few.
func withGang(objects *inventory.Inventory, job *fit.Job, pods []*inventory.Pod, name string) []*inventory.Pod {
	gang := objects.PodGroups.ByID()[pods[0].Namespace+"/"+name]
	if gang == nil {
		return pods
	}
	gangOf := inventory.ByTemplate(func(template corev1.PodTemplateSpec) string { return template.Annotations[rules.GangAnnotation] })
	// An older snapshot has no annotations of running pods, so those of the same job stand for the gang's.
	own := membersOf(&objects.Pods, func(pod *inventory.Pod) bool {
		isOfSameJob := pod.IsRunning() && gangOf(pod) == "" && pod.Owner() == pods[0].Owner()
		return pod.Namespace == gang.Namespace && (gangOf(pod) == name || isOfSameJob)
	})
	if count := int64(len(own.running) + len(own.waiting)); count < gang.Spec.MinMember {
		job.Refuse(fit.StepQueue, reason.GangTooSmall{Object: gang.Ref("PodGroup"), MinMember: gang.Spec.MinMember, Pods: count})
	}
	for _, other := range own.waiting {
		isOneOfThem := slices.ContainsFunc(pods, func(pod *inventory.Pod) bool { return pod.Name == other.Name })
		if !isOneOfThem && int64(len(pods)+len(own.running)) < gang.Spec.MinMember {
			pods = append(slices.Clip(pods), other)
		}
	}
	return pods
}
