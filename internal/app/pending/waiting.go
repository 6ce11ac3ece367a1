package pending

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const kueueGatePrefix = "kueue.x-k8s.io/"

// setOf is a waiting pod as the engine takes it. It also gives the gate that holds it, unless that is Kueue's.
func setOf(pod *inventory.StoppedPod) (set *fit.PodSet, gate string) {
	template := pod.Template().Typed()
	if len(template.Spec.Containers) == 0 {
		template.Spec.Containers = []corev1.Container{{}}
	}
	scope := spec.Scope{Namespaces: []string{pod.Namespace}}
	if template.Spec.SchedulerName == spec.VolcanoScheduler {
		scope.VolcanoQueue = pod.Annotations[spec.VolcanoQueueAnnotation]
	}
	set = fit.NewPodSet(fit.MainSet, 1, template, scope)
	set.Job, set.Exists, set.IsDequeued = pod.Ref(podKind), true, true
	for _, each := range pod.Spec.SchedulingGates {
		if each.Name == kueueGatePrefix+"admission" {
			set.IsDequeued, set.Demand.KueueQueue = false, pod.Labels[spec.KueueQueueLabel]
		} else {
			gate = each.Name
		}
	}
	return set, gate
}

// clusterFor is the cluster without the room that the scheduler holds for some waiting pods, since that is their own.
func (s *Explainer) clusterFor(ctx context.Context, pods []*inventory.StoppedPod) (*fit.Cluster, error) {
	objects, err := s.readWhole(ctx)
	if err != nil || s.checker != nil {
		return s.checker, err
	}
	own := map[string]bool{}
	for _, pod := range pods {
		own[pod.ID()] = true
	}
	objects.Pods.Items = slices.DeleteFunc(slices.Clone(objects.Pods.Items), func(pod *inventory.Pod) bool {
		return !pod.IsRunning() && own[pod.Title()]
	})
	s.checker, err = s.Client.ClusterWith(ctx, s.Cluster, objects)
	return s.checker, err
}

// explainWaiting is for some pods of one job that have no node.
func (s *Explainer) explainWaiting(ctx context.Context, d *Diagnosis, pods []*inventory.StoppedPod) error {
	cluster, err := s.clusterFor(ctx, pods)
	if err != nil {
		return err
	}
	first := pods[0]
	job := &fit.Job{Workload: d.Name, Object: reason.Ref{Kind: d.Kind, Namespace: d.Namespace, Name: d.Name}, Origin: voice.Origin}
	var heldBy string
	alike := map[string]*fit.PodSet{}
	for _, pod := range pods {
		if pod.Unreadable != "" {
			return fmt.Errorf("the pod %s cannot be read: %s", pod.ID(), pod.Unreadable)
		}
		set, gate := setOf(pod)
		heldBy = cmp.Or(heldBy, gate)
		if key := likeness(set); alike[key] != nil {
			alike[key].Count++
		} else {
			alike[key] = set
			job.PodSets = append(job.PodSets, set)
			quotePod(d, pod)
		}
	}
	owners := manifest.OwnersOf(first.AsPod())
	gangName := first.Annotations[rules.GangAnnotation]
	quoteQueues(d, s.whole, first.Namespace, append(owners, first.Ref(podKind)), gangName, !job.PodSets[0].IsDequeued)
	if len(d.ClusterSays) == 0 && s.lasting == nil {
		s.quoteEvents(ctx, d, first.Ref(podKind))
	}
	s.checkGang(job, first.Namespace, gangName, owners[0])
	if err := s.judge(ctx, d, cluster.Simulate([]*fit.Job{job}), map[reason.Ref]bool{owners[0]: true}); err != nil {
		return err
	}
	switch scheduler := first.Spec.SchedulerName; {
	case heldBy != "" && d.Verdict == Stopped:
		d.add("It is also held by the scheduling gate " + heldBy + ".")
	case heldBy != "":
		d.conclude(Held, "is held by the scheduling gate "+heldBy+". Waiting will help only if whatever set that takes it off.")
	case !rules.KnowsScheduler(scheduler) && d.Verdict != Stopped && len(d.ClusterSays) == 0:
		d.conclude(
			Unconfirmed,
			"waits for the scheduler "+scheduler+", which has said nothing of it. Check that a scheduler of that name runs, or remove schedulerName.",
		)
	}
	return nil
}

// likeness is equal for pods that no filter tells apart. Labels matter only to the rules between pods.
func likeness(set *fit.PodSet) string {
	template := *set.Template.DeepCopy()
	if affinity := template.Spec.Affinity; affinity == nil && template.Spec.TopologySpreadConstraints == nil {
		maps.DeleteFunc(template.Labels, func(key, _ string) bool {
			return strings.HasSuffix(key, "-index") || strings.HasSuffix(key, "pod-name")
		})
	}
	encoded, _ := template.Marshal()
	return string(encoded)
}

// checkGang refuses pods whose PodGroup waits for more than there are.
func (s *Explainer) checkGang(job *fit.Job, namespace, name string, owner reason.Ref) {
	gang := s.whole.PodGroups.ByID()[namespace+"/"+name]
	if gang == nil {
		return
	}
	// A running pod's annotations are not kept, so those of the same job stand for the gang's.
	pods := int64(len(membersOf(&s.whole.Pods, namespace, func(pod *fit.RunningPod) bool { return manifest.JobOf(pod) == owner }).running))
	for _, pod := range s.whole.Pods.Waiting.Items {
		if pod.Namespace == namespace && pod.Annotations[rules.GangAnnotation] == name {
			pods++
		}
	}
	if pods < gang.Spec.MinMember {
		job.Refuse(fit.StepQueue, reason.GangTooSmall{Object: gang.Ref("PodGroup"), MinMember: gang.Spec.MinMember, Pods: pods})
	}
}
