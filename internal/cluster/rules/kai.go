package rules

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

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
	queues   inventory.Index[*inventory.KAIQueue]
	classes  map[string]*inventory.PriorityClass
	children map[string][]string
	uses     func() map[kaiLine]inventory.Use
}

// kaiLine is what a queue's pods take of a resource: all of them, or only those that cannot be preempted.
type kaiLine struct {
	queue, key   string
	isGuaranteed bool
}

func newKAI(objects *inventory.Inventory) *kai {
	k := &kai{objects: objects, classes: objects.PriorityClasses.ByID(), children: map[string][]string{}}
	k.queues = inventory.IndexOf(objects, inventory.KAIQueueKind, &objects.KAIQueues)
	k.uses = sync.OnceValue(k.addUpUses)
	for _, queue := range objects.KAIQueues.Items {
		k.children[queue.Spec.ParentQueue] = append(k.children[queue.Spec.ParentQueue], queue.Name)
	}
	return k
}

func (k *kai) charge(pod *fit.Pod) {
	named := cmp.Or(pod.Set.Demand.KAIQueue, pod.Labels[spec.KAIQueueLabel])
	isKAIs := pod.Spec.SchedulerName == spec.KAIScheduler
	object := reason.Ref{Kind: kaiQueueKind, Name: cmp.Or(named, pod.Labels["project"], "default-queue")}
	queue := k.queues.Get(object.Name)
	switch {
	case named == "" && !isKAIs:
	case !isKAIs:
		pod.CannotCheck(reason.OtherScheduler{Object: object, Scheduler: pod.Spec.SchedulerName, Owns: "KAI"})
	case named == "" && k.queues.Len() == 0:
		pod.CannotCheck(reason.NoQueuesSeen{Scheduler: spec.KAIScheduler, Product: "KAI", Gap: k.queues.Missing})
	case k.queues.Require(&pod.Findings, inventory.Need{Step: fit.StepQueue, Object: object}) == nil:
	case k.children[queue.Name] != nil:
		pod.Refuse(fit.StepQueue, reason.NotALeaf{Object: object, Children: k.children[queue.Name]})
	default:
		k.chargePath(pod, queue)
	}
	if isKAIs && pod.Annotations["gpu-fraction"]+pod.Annotations["gpu-memory"] != "" {
		const setting = "an annotation for a share of a card"
		pod.CannotCheck(reason.Unsupported{Object: reason.Ref{Kind: "pod", Name: "template"}, Setting: setting})
	}
	for _, key := range pod.Requests.Positive().Keys() {
		if isKAIs && queue != nil && (strings.HasPrefix(key, fit.MIGPrefix) || strings.HasPrefix(key, fit.ClassKeyPrefix)) {
			pod.CannotCheck(reason.Unsupported{Object: object, Setting: "a charge for " + key})
		}
	}
}

func (k *kai) chargePath(pod *fit.Pod, leaf *inventory.KAIQueue) {
	var path []string
	isPreemptible := k.isPreemptible(labels.Set(pod.Labels), pod.Spec.PriorityClassName, pod.Set.Job.Kind)
	for queue := leaf; queue != nil; {
		if slices.Contains(path, queue.Name) {
			pod.CannotCheck(reason.ParentLoop{Object: leaf.Ref(kaiQueueKind), Names: path})
			return
		}
		path = append(path, queue.Name)
		object, parent := queue.Ref(kaiQueueKind), reason.Ref{Kind: kaiQueueKind, Name: queue.Spec.ParentQueue}
		pod.Charge(fit.Account{Step: fit.StepQueue, Object: object, Charges: k.charges(pod, queue, isPreemptible)})
		if parent.Name == "" {
			return
		}
		queue = k.queues.Require(&pod.Findings, inventory.Need{Step: fit.StepQueue, Object: parent, NamedBy: object})
	}
}

// addUpUses charges each of KAI's running pods to its queue, and to that one's ancestors.
func (k *kai) addUpUses() map[kaiLine]inventory.Use {
	controllers := k.objects.Controllers()
	specOf := inventory.ByTemplate(func(template corev1.PodTemplateSpec) *corev1.PodSpec { return &template.Spec })
	chargesOf := func(pod *inventory.Pod, charge func(kaiLine, int64)) {
		if pod.Node == "" || specOf(pod).SchedulerName != spec.KAIScheduler {
			return
		}
		owner := cmp.Or(controllers[pod.Owner()], &inventory.Controller{})
		named := cmp.Or(owner.Labels.KAIQueue, pod.Labels.Get(spec.KAIQueueLabel), pod.Labels.Get("project"), "default-queue")
		queue := k.queues.Get(named)
		isPreemptible := k.isPreemptible(pod.Labels, specOf(pod).PriorityClassName, pod.Owner().Kind)
		for depth := 0; queue != nil && depth < k.queues.Len(); depth++ {
			for _, request := range pod.Requests {
				charge(kaiLine{queue.Name, request.Key, false}, request.Amount)
				if !isPreemptible {
					charge(kaiLine{queue.Name, request.Key, true}, request.Amount)
				}
			}
			queue = k.queues.Get(queue.Spec.ParentQueue)
		}
	}
	return inventory.UseBy(k.objects.Horizon, k.objects.Pods.All(), k.objects.Removed, chargesOf)
}

func (k *kai) isPreemptible(own labels.Labels, className, ownerKind string) bool {
	if stated := own.Get("kai.scheduler/preemptibility"); stated != "" {
		return stated != "non-preemptible"
	}
	byKind := cmp.Or(map[string]string{"Deployment": "inference", "Notebook": "build"}[ownerKind], "train")
	for _, name := range []string{own.Get("priorityClassName"), className, byKind} {
		if class := k.classes[name]; class != nil {
			return class.Value < kaiNonPreemptible
		}
	}
	return byKind == "train"
}

func (k *kai) charges(pod *fit.Pod, queue *inventory.KAIQueue, isPreemptible bool) (charges fit.Charges) {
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
			var reported float64
			for _, key := range resource.keys {
				reported += inUnitsOf(key, allocated[corev1.ResourceName(key)])
			}
			use := k.uses()[kaiLine{queue.Name, key, bound == "quota"}]
			left := min(room-reported-float64(use.Unreported), room-float64(use.Running))
			setting := "spec.resources." + resource.name + "." + bound
			charges = append(charges, pod.ChargeOf(&fit.Budget{
				ID:      "kai " + queue.Name + " " + setting,
				Name:    key,
				Key:     key,
				Setting: setting,
				Room:    fit.RoomOf(int64(room)-use.Kept, int64(left)),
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
