package rules

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const (
	kaiQueueKind = "KAI queue"
	// A job of this priority or more is not preempted, and so has to stay within its queue's quota.
	kaiNonPreemptible = 100
)

// kai is the limits and quotas of KAI's queues.
type kai struct {
	objects  *inventory.Inventory
	queues   map[string]*inventory.KAIQueue
	classes  map[string]*inventory.PriorityClass
	children map[string][]string
}

func newKAI(objects *inventory.Inventory) *kai {
	k := &kai{objects, objects.KAIQueues.ByID(), objects.PriorityClasses.ByID(), map[string][]string{}}
	for _, queue := range objects.KAIQueues.Items {
		k.children[queue.Spec.ParentQueue] = append(k.children[queue.Spec.ParentQueue], queue.Name)
	}
	return k
}

func (k *kai) charge(pod *fit.Pod) {
	named := cmp.Or(pod.Set.Demand.KAIQueue, pod.Labels[spec.KAIQueueLabel])
	isKAIs := pod.Spec.SchedulerName == spec.KAIScheduler
	object := reason.Ref{Kind: kaiQueueKind, Name: cmp.Or(named, pod.Labels["project"], "default-queue")}
	queue := k.queues[object.Name]
	missing := k.objects.Missing(inventory.KAIQueueKind)
	switch {
	case named == "" && !isKAIs:
	case !isKAIs:
		pod.CannotCheck(reason.OtherScheduler{Object: object, Scheduler: pod.Spec.SchedulerName, Owns: "KAI"})
	case named == "" && len(k.queues) == 0:
		noQueuesSeen(pod, fit.Always, reason.NoQueuesSeen{Scheduler: spec.KAIScheduler, Product: "KAI", Gap: missing})
	case queue == nil && missing != nil:
		pod.CannotRead(object, missing)
	case queue == nil:
		pod.Refuse(fit.StepQueue, reason.NotFound{Object: object, Existing: inventory.Names(k.objects.KAIQueues.Items)})
	case k.children[queue.Name] != nil:
		pod.Refuse(fit.StepQueue, reason.NotALeaf{Object: object, Children: k.children[queue.Name]})
	default:
		k.chargePath(pod, queue)
	}
	if isKAIs && pod.Annotations["gpu-fraction"]+pod.Annotations["gpu-memory"] != "" {
		pod.CannotCheck(reason.Unsupported{Object: reason.Ref{Kind: "pod", Name: "template"}, Setting: "an annotation for a share of a card"})
	}
	for _, key := range pod.Requests.Positive().Keys() {
		if isKAIs && queue != nil && (strings.HasPrefix(key, fit.MIGPrefix) || strings.HasPrefix(key, fit.ClassKeyPrefix)) {
			pod.CannotCheck(reason.Unsupported{Object: object, Setting: "a charge for " + key})
		}
	}
}

func (k *kai) chargePath(pod *fit.Pod, leaf *inventory.KAIQueue) {
	var path []string
	for queue := leaf; queue != nil; queue = k.queues[queue.Spec.ParentQueue] {
		object := queue.Ref(kaiQueueKind)
		parent := reason.Ref{Kind: kaiQueueKind, Name: queue.Spec.ParentQueue}
		switch {
		case slices.Contains(path, queue.Name):
			pod.CannotCheck(reason.ParentLoop{Object: leaf.Ref(kaiQueueKind), Names: path})
			return
		case queue.Unreadable != "":
			pod.CannotCheck(queue.NotRead(kaiQueueKind))
			return
		case parent.Name != "" && k.queues[parent.Name] == nil:
			pod.Refuse(
				fit.StepQueue,
				reason.NotFound{Object: parent, NamedBy: object, Existing: inventory.Names(k.objects.KAIQueues.Items)},
			)
		}
		path = append(path, queue.Name)
		pod.Charge(fit.Account{Step: fit.StepQueue, Object: object, Charges: kaiCharges(pod, queue, k.isPreemptible(pod))})
	}
}

func (k *kai) isPreemptible(pod *fit.Pod) bool {
	if stated := pod.Labels["kai.scheduler/preemptibility"]; stated != "" {
		return stated != "non-preemptible"
	}
	byKind := cmp.Or(map[string]string{"Deployment": "inference", "Notebook": "build"}[pod.Set.Job.Kind], "train")
	for _, name := range []string{pod.Labels["priorityClassName"], pod.Spec.PriorityClassName, byKind} {
		if class := k.classes[name]; class != nil {
			return class.Value < kaiNonPreemptible
		}
	}
	return byKind == "train"
}

func kaiCharges(pod *fit.Pod, queue *inventory.KAIQueue, isPreemptible bool) (charges fit.Charges) {
	const megabyte = 1e6
	for _, resource := range []struct {
		inventory.KAIResource
		name string
		keys []string
		unit float64
	}{
		{queue.Spec.Resources.GPU, "gpu", []string{fit.NVIDIACard, "amd.com/gpu"}, 1},
		{queue.Spec.Resources.CPU, "cpu", []string{spec.CPU}, 1},
		{queue.Spec.Resources.Memory, "memory", []string{spec.Memory}, megabyte},
	} {
		charge := func(key, bound string, amount float64, allocated corev1.ResourceList) {
			if amount < 0 || pod.Requests[key] == 0 {
				return
			}
			room := min(amount*resource.unit, float64(spec.MaxAmount))
			left := room
			for _, key := range resource.keys {
				left -= inUnitsOf(key, allocated[corev1.ResourceName(key)])
			}
			setting := "spec.resources." + resource.name + "." + bound
			charges = append(charges, pod.ChargeOf(&fit.Budget{
				ID: "kai " + queue.Name + " " + setting, Name: key, Key: key, Setting: setting, Room: fit.RoomOf(int64(room), int64(left)),
			}))
		}
		for _, key := range resource.keys {
			charge(key, "limit", resource.Limit, queue.Status.Allocated)
			if !isPreemptible {
				charge(key, "quota", resource.Quota, queue.Status.AllocatedNonPreemptible)
			}
		}
	}
	return charges
}

// inUnitsOf keeps the fractions of cards.
func inUnitsOf(key string, quantity resource.Quantity) float64 {
	if spec.IsExtended(key) {
		return min(quantity.AsApproximateFloat64(), float64(spec.MaxAmount))
	}
	return float64(spec.AmountOf(key, quantity))
}
