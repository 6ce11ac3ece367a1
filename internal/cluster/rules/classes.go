package rules

import (
	"cmp"
	"math"

	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// priorityClass refuses a class that is not there, and gives a pod with none the cluster's default.
func priorityClass(objects *inventory.Inventory) fit.Rule {
	byName := objects.PriorityClasses.ByID()
	missing := objects.Missing(inventory.PriorityClassKind)
	var fallback *inventory.PriorityClass
	for _, class := range byName {
		if class.GlobalDefault &&
			(fallback == nil || cmp.Or(cmp.Compare(class.Value, fallback.Value), cmp.Compare(class.Name, fallback.Name)) < 0) {
			fallback = class
		}
	}
	return func(pod *fit.Pod) {
		name := pod.Spec.PriorityClassName
		class := byName[name]
		object := reason.Ref{Kind: "PriorityClass", Name: name}
		if name == "" {
			class = fallback
		}
		switch {
		case pod.Set.Exists || inventory.IsCriticalClass(name):
		case class != nil:
			pod.Spec.PriorityClassName = class.Name
			pod.Spec.Priority = new(int32(min(class.Value, math.MaxInt32)))
		case name == "":
		case missing != nil:
			pod.CannotRead(object, missing)
		default:
			pod.Refuse(fit.StepPriorityClass, reason.NotFound{Object: object, Existing: inventory.Names(objects.PriorityClasses.Items)})
		}
	}
}

// runtimeClass adds the class's overhead, node selector and tolerations.
func runtimeClass(objects *inventory.Inventory) fit.Rule {
	byName := objects.RuntimeClasses.ByID()
	missing := objects.Missing(inventory.RuntimeClassKind)
	return func(pod *fit.Pod) {
		object := reason.Ref{Kind: "RuntimeClass", Name: ptr.Deref(pod.Spec.RuntimeClassName, "")}
		switch class := byName[object.Name]; {
		case object.Name == "" || pod.Set.Exists:
		case class == nil && missing != nil:
			pod.CannotRead(object, missing)
		case class == nil:
			pod.Refuse(fit.StepRuntimeClass, reason.NotFound{Object: object, Existing: inventory.Names(objects.RuntimeClasses.Items)})
		case class.Unreadable != "":
			pod.CannotCheck(class.NotRead(object.Kind))
		case addSelector(pod, fit.StepRuntimeClass, reason.AddsSelector{Object: object, Selector: class.Scheduling.NodeSelector}):
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, class.Scheduling.Tolerations...)
			if overhead := spec.AmountsOf(class.Overhead.PodFixed).Positive(); len(overhead) > 0 {
				pod.Spec.Overhead = overhead.ResourceList()
				pod.Note(fit.WithRefusal, reason.AddsOverhead{Object: object, Amounts: overhead})
			}
		}
	}
}

// addSelector refuses a pod that selects another value of one of the labels. It reports whether the pod passes.
func addSelector(pod *fit.Pod, step fit.Step, added reason.AddsSelector) bool {
	if key := pod.Select(added.Selector); key != "" {
		pod.Refuse(step, reason.SelectorConflict{
			Object: added.Object, Key: key, Theirs: added.Selector[key], Own: pod.Spec.NodeSelector[key], Assumes: added.Assumes,
		})
		return false
	}
	if len(added.Selector) > 0 {
		pod.Note(fit.WithRefusal, added)
	}
	return true
}
