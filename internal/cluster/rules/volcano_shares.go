package rules

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// volcanoLine is what one queue's pods take of a resource, or what those that wait ask of it.
type volcanoLine struct {
	queue, key string
	isWaiting  bool
}

// addUpUses charges each of Volcano's pods to its queue and, in a tree, to that one's ancestors.
func (v *volcano) addUpUses() map[volcanoLine]inventory.Use {
	templateOf := inventory.ByTemplate(func(template corev1.PodTemplateSpec) *corev1.PodTemplateSpec { return &template })
	chargesOf := func(pod *inventory.Pod, charge func(volcanoLine, int64)) {
		template := templateOf(pod)
		if template.Spec.SchedulerName != spec.VolcanoScheduler {
			return
		}
		gang := cmp.Or(v.gangs.Get(pod.Namespace+"/"+template.Annotations[GangAnnotation]), &inventory.PodGroup{})
		ofJob := cmp.Or(template.Annotations[volcanoJobQueue], pod.Labels.Get(volcanoJobQueue))
		named := cmp.Or(ofJob, template.Annotations[spec.VolcanoQueueAnnotation])
		queue := v.queues.Get(cmp.Or(gang.Spec.Queue, named, "default"))
		for depth := 0; queue != nil && depth < v.queues.Len(); depth++ {
			for _, request := range pod.Requests {
				charge(volcanoLine{queue.Name, request.Key, pod.Node == ""}, request.Amount)
			}
			if !v.isTree {
				return
			}
			queue = v.queues.Get(queue.Spec.Parent)
		}
	}
	return inventory.UseBy(v.objects.Horizon, v.objects.Pods.All(), v.objects.Removed, chargesOf)
}

// chargeShare follows the plugin proportion, which gives a queue no more than its share by weight while others ask for the rest.
// Idle cards do not raise a share. Whether the others will go on asking is not known, so pods past it are unverified.
func (v *volcano) chargeShare(pod *fit.Pod, own *inventory.VolcanoQueue) {
	if v.isTree || v.objects.Pods.Waiting.Len() == 0 {
		return
	}
	for _, key := range fit.CardsFirst(pod.Requests.Minus(pod.Claimed), pod.CardKey()) {
		share, rivals := v.shareOf(own, key)
		if rivals == nil {
			continue
		}
		object := own.Ref(volcanoQueueKind)
		budget := &fit.Budget{ID: "volcano share " + own.Name + " " + key, Name: key, Key: key, Setting: "spec.weight"}
		budget.Room = fit.RoomOf(fit.Unbounded, share-v.allocated(own, key))
		beyond := reason.BeyondShare{Object: object, Key: key, Share: share, Rivals: rivals}
		pod.Charge(fit.Account{Step: fit.StepQueue, Object: object, Charges: fit.Charges{pod.ChargeOf(budget)}, Beyond: beyond})
	}
}

func (v *volcano) allocated(queue *inventory.VolcanoQueue, key string) int64 {
	return v.uses()[volcanoLine{queue.Name, key, false}].Now(spec.AmountOf(key, queue.Status.Allocated[corev1.ResourceName(key)]))
}

// shareOf divides the nodes' total by weight, and gives what a queue does not ask for to the rest. rivals are the queues whose pods wait.
func (v *volcano) shareOf(own *inventory.VolcanoQueue, key string) (share int64, rivals []string) {
	type claim struct{ asked, weight float64 }
	var claims []claim
	ownWeight := float64(max(own.Spec.Weight, 1))
	weights := ownWeight
	for _, queue := range v.objects.VolcanoQueues.Items {
		waiting := v.uses()[volcanoLine{queue.Name, key, true}].Running
		if asked := min(v.allocated(queue, key)+waiting, capabilityOf(queue, key)); queue != own && queue.Name != volcanoRoot && asked > 0 {
			claims = append(claims, claim{float64(asked), float64(max(queue.Spec.Weight, 1))})
			weights += claims[len(claims)-1].weight
		}
		if queue != own && waiting > 0 {
			rivals = append(rivals, queue.Name)
		}
	}
	var left float64
	for _, node := range v.objects.Nodes.Items {
		left += float64(spec.AmountOf(key, node.Allocatable()[corev1.ResourceName(key)]))
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.asked/a.weight, b.asked/b.weight) })
	for _, other := range claims {
		if other.asked <= left*other.weight/weights {
			left, weights = left-other.asked, weights-other.weight
		}
	}
	return max(int64(left*ownWeight/weights), spec.AmountsOf(own.Spec.Guarantee.Resource)[key]), rivals
}
