package rules

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// priorityClass refuses a class that is not there, and gives a pod with none the cluster's default.
func priorityClass(objects *inventory.Inventory) fit.Rule {
	classes := inventory.IndexOf(objects, inventory.PriorityClassKind, &objects.PriorityClasses)
	fallback := objects.DefaultClass()
	return func(pod *fit.Pod) {
		name, class := pod.Spec.PriorityClassName, fallback
		switch {
		case pod.Set.Exists:
			return
		case inventory.IsCriticalClass(name):
			pod.Spec.Priority = new(objects.PriorityOf(&pod.Spec))
			return
		case name != "":
			need := inventory.Need{Step: fit.StepPriorityClass, Object: reason.Ref{Kind: "PriorityClass", Name: name}}
			class = classes.Require(&pod.Findings, need)
		}
		if class != nil {
			pod.Spec.PriorityClassName = class.Name
			pod.Spec.Priority = new(int32(min(class.Value, math.MaxInt32)))
			pod.Spec.PreemptionPolicy = new(cmp.Or(class.PreemptionPolicy, corev1.PreemptLowerPriority))
		}
	}
}

// runtimeClass adds the class's overhead, node selector and tolerations.
func runtimeClass(objects *inventory.Inventory) fit.Rule {
	classes := inventory.IndexOf(objects, inventory.RuntimeClassKind, &objects.RuntimeClasses)
	return func(pod *fit.Pod) {
		object := reason.Ref{Kind: "RuntimeClass", Name: ptr.Deref(pod.Spec.RuntimeClassName, "")}
		if object.Name == "" || pod.Set.Exists {
			return
		}
		class := classes.Require(&pod.Findings, inventory.Need{Step: fit.StepRuntimeClass, Object: object})
		if class == nil ||
			!addSelector(pod, fit.StepRuntimeClass, reason.AddsSelector{Object: object, Selector: class.Scheduling.NodeSelector}) {
			return
		}
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, class.Scheduling.Tolerations...)
		if overhead := spec.AmountsOf(class.Overhead.PodFixed).Positive(); len(overhead) > 0 {
			pod.Spec.Overhead = overhead.ResourceList()
			pod.Note(fit.WithRefusal, reason.AddsOverhead{Object: object, Amounts: overhead})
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
