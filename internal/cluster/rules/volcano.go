package rules

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// How a pod names its gang, and how a Volcano Job's pods show their queue.
const (
	GangAnnotation   = "scheduling.k8s.io/group-name"
	volcanoJobQueue  = "volcano.sh/queue-name"
	volcanoQueueKind = "Volcano queue"
	volcanoRoot      = "root"
)

// volcano is the ceilings that Volcano's scheduler gives its queues. Its rules were read from its source.
type volcano struct {
	objects    *inventory.Inventory
	queues     inventory.Index[*inventory.VolcanoQueue]
	namespaces map[string]*inventory.Namespace
	gangs      inventory.Index[*inventory.PodGroup]
	uses       func() map[volcanoLine]inventory.Use
	// children and guaranteed are by parent. With no tree, every queue is the root's.
	children   map[string][]string
	guaranteed map[string]spec.Amounts
	isTree     bool
	// total is what the nodes have, and scaledTotal that with every pool at its maximum.
	total, scaledTotal spec.Amounts
}

func newVolcano(objects *inventory.Inventory, pools []fit.Pool) *volcano {
	v := &volcano{
		objects: objects, namespaces: objects.Namespaces.ByID(),
		queues:   inventory.IndexOf(objects, inventory.VolcanoQueueKind, &objects.VolcanoQueues),
		gangs:    inventory.IndexOf(objects, inventory.PodGroupKind, &objects.PodGroups),
		children: map[string][]string{}, guaranteed: map[string]spec.Amounts{}, total: spec.Amounts{},
	}
	v.uses = sync.OnceValue(v.addUpUses)
	for _, queue := range objects.VolcanoQueues.Items {
		if parent := cmp.Or(queue.Spec.Parent, volcanoRoot); queue.Name != volcanoRoot {
			v.isTree = v.isTree || parent != volcanoRoot
			v.children[parent] = append(v.children[parent], queue.Name)
			v.guaranteed[parent] = v.guaranteed[parent].Plus(spec.AmountsOf(queue.Spec.Guarantee.Resource))
		}
	}
	for _, node := range objects.Nodes.Items {
		for key := range v.guaranteed[volcanoRoot] {
			v.total[key] = spec.Add(v.total[key], spec.AmountOf(key, node.Allocatable()[corev1.ResourceName(key)]))
		}
	}
	v.scaledTotal = v.total.Clone()
	for _, pool := range pools {
		for key, supply := range pool.Node.Resources {
			v.scaledTotal[key] = spec.Add(v.scaledTotal[key], spec.Times(pool.MostNew(), supply.Allocatable))
		}
	}
	return v
}

// queueOf is empty where nothing names one. A pod that names its gang takes that gang's.
func (v *volcano) queueOf(pod *fit.Pod) (string, *inventory.PodGroup) {
	object := reason.Ref{Kind: "PodGroup", Namespace: pod.Namespace, Name: pod.Annotations[GangAnnotation]}
	named := cmp.Or(pod.Annotations[volcanoJobQueue], pod.Labels[volcanoJobQueue])
	// Where the pod names its queue too, a source with no gangs will do.
	if object.Name != "" && pod.Spec.SchedulerName == spec.VolcanoScheduler && (named == "" || v.gangs.Missing == nil) {
		if gang := v.gangs.Require(&pod.Findings, inventory.Need{Step: fit.StepQueue, Object: object}); gang != nil {
			return cmp.Or(gang.Spec.Queue, "default"), gang
		}
	}
	return cmp.Or(named, pod.Set.Demand.VolcanoQueue), nil
}

func (v *volcano) charge(pod *fit.Pod) {
	named, gang := v.queueOf(pod)
	object := reason.Ref{Kind: volcanoQueueKind, Name: cmp.Or(named, "default")}

	isVolcanos := pod.Spec.SchedulerName == spec.VolcanoScheduler
	if namespace := v.namespaces[pod.Namespace]; isVolcanos && object.Name == "default" && namespace != nil &&
		namespace.Annotations.VolcanoQueue != "" {
		pod.Note(fit.AsWarning, reason.NamespaceQueueIgnored{Namespace: pod.Namespace, Queue: namespace.Annotations.VolcanoQueue})
	}
	switch {
	case named == "" && !isVolcanos:
	case !isVolcanos:
		pod.CannotCheck(reason.OtherScheduler{Object: object, Scheduler: pod.Spec.SchedulerName, Owns: "Volcano"})
	case named == "" && v.queues.Len() == 0:
		pod.CannotCheck(reason.NoQueuesSeen{Scheduler: spec.VolcanoScheduler, Product: "Volcano", Gap: v.queues.Missing})
	case v.queues.Require(&pod.Findings, inventory.Need{Step: fit.StepQueue, Object: object}) == nil:
	case v.children[object.Name] != nil && (v.isTree || pod.Set.Job.Kind == "VolcanoJob"):
		pod.Refuse(fit.StepQueue, reason.NotALeaf{Object: object, Children: v.children[object.Name], Assumes: v.assumption()})
	default:
		v.chargePath(pod, v.queues.Get(object.Name), gang)
		v.chargeShare(pod, v.queues.Get(object.Name))
	}
}

func (v *volcano) assumption() reason.Assumption {
	if v.isTree {
		return reason.AssumesVolcanoTree
	}
	return reason.AssumesVolcanoProportion
}

// chargePath charges a queue and, in a tree, its ancestors.
func (v *volcano) chargePath(pod *fit.Pod, leaf *inventory.VolcanoQueue, gang *inventory.PodGroup) {
	for _, other := range v.objects.VolcanoQueues.Items {
		if other.Unreadable != "" {
			pod.CannotCheck(other.NotRead(volcanoQueueKind))
		}
	}
	path := []*inventory.VolcanoQueue{leaf}
	for last := leaf; v.isTree && last.Name != volcanoRoot; last = path[len(path)-1] {
		parent := reason.Ref{Kind: volcanoQueueKind, Name: cmp.Or(last.Spec.Parent, volcanoRoot)}
		switch queue := v.queues.Get(parent.Name); {
		case slices.Contains(path, queue):
			pod.CannotCheck(reason.ParentLoop{Object: leaf.Ref(volcanoQueueKind), Names: inventory.Names(path)})
			return
		case queue != nil:
			path = append(path, queue)
		case parent.Name == volcanoRoot:
			path = append(path, &inventory.VolcanoQueue{Meta: inventory.Meta{Name: volcanoRoot}})
		default:
			v.queues.Require(&pod.Findings, inventory.Need{Step: fit.StepQueue, Object: parent, NamedBy: last.Ref(volcanoQueueKind)})
			return
		}
	}
	for i, queue := range path {
		account := fit.Account{Step: fit.StepQueue, Object: queue.Ref(volcanoQueueKind), Assumes: v.assumption()}
		// The controller opens a queue that has no state yet.
		if state := cmp.Or(queue.Status.State, "Open"); state != "Open" {
			pod.Hold(fit.StepQueue, reason.Closed{Object: account.Object, State: state})
		}
		for _, key := range fit.CardsFirst(pod.Requests.Minus(pod.Claimed), pod.CardKey()) {
			if budget := v.budgetOf(path[i:], key); budget.Room.Empty < fit.Unbounded {
				account.Charges = append(account.Charges, pod.ChargeOf(budget))
				checkMinResources(pod, gang, account, budget)
			}
		}
		pod.Charge(account)
	}
}

// checkMinResources refuses a gang that its queue would never let in.
func checkMinResources(pod *fit.Pod, gang *inventory.PodGroup, account fit.Account, budget *fit.Budget) {
	if gang == nil {
		return
	}
	if asked := spec.AmountsOf(gang.Spec.MinResources)[budget.Key]; asked > budget.Room.Scaled {
		line := reason.Line{Name: budget.Name, Key: budget.Key, Setting: budget.Setting, Asked: asked, Room: budget.Room.Scaled}
		pod.Refuse(fit.StepQueue, reason.OverBudget{Object: account.Object, Line: line, Jobs: []string{"the minResources of " + gang.Name}})
	}
}

// budgetOf is for the first queue of a path that leads up to the root.
func (v *volcano) budgetOf(path []*inventory.VolcanoQueue, key string) *fit.Budget {
	queue, ceiling := path[0], v.ceiling(path, key, v.total)
	budget := &fit.Budget{ID: "volcano " + queue.Name + " " + key, Name: key, Key: key, Setting: fmt.Sprintf("spec.capability[%q]", key)}
	allocated := spec.AmountOf(key, queue.Status.Allocated[corev1.ResourceName(key)])
	budget.Room = fit.RoomOf(ceiling, ceiling)
	if ceiling < fit.Unbounded {
		use := v.uses()[volcanoLine{queue.Name, key, false}]
		budget.Room = use.RoomIn(ceiling, allocated)
		budget.Room.Scaled = v.ceiling(path, key, v.scaledTotal) - use.Kept
	}
	if ceiling < capabilityOf(queue, key) {
		budget.Setting = "what the other queues' guarantees leave of " + key
	}
	return budget
}

func capabilityOf(queue *inventory.VolcanoQueue, key string) int64 {
	capability, capped := spec.AmountsOf(queue.Spec.Capability)[key]
	if !capped || capability == 0 && (key == spec.CPU || key == spec.Memory) {
		return fit.Unbounded
	}
	return capability
}

// ceiling is the lesser of a queue's capability and what its siblings' guarantees leave of their parent's, or of the total.
func (v *volcano) ceiling(path []*inventory.VolcanoQueue, key string, total spec.Amounts) int64 {
	queue, above := path[0], fit.Unbounded
	all := v.guaranteed[cmp.Or(queue.Spec.Parent, volcanoRoot)][key]
	own := spec.AmountsOf(queue.Spec.Guarantee.Resource)[key]
	if len(path) > 1 {
		above = v.ceiling(path[1:], key, total)
	} else if !v.isTree && all > own && total[key] > 0 {
		above = total[key]
	}
	if above < fit.Unbounded {
		above = spec.Add(max(above-all, 0), own)
	}
	return min(capabilityOf(queue, key), above)
}
