package rules

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// priorityClass refuses a class that is not there, and gives a pod with none the cluster's default.
func priorityClass(objects *inventory.Inventory) fit.Adjuster {
	byName, missing := objects.PriorityClasses.ByName(), objects.Missing(inventory.PriorityClassKind)
	var fallback *inventory.PriorityClass
	for _, class := range byName {
		if class.GlobalDefault && (fallback == nil || cmp.Or(cmp.Compare(class.Value, fallback.Value), cmp.Compare(class.Name, fallback.Name)) < 0) {
			fallback = class
		}
	}
	return func(request fit.Request) (fit.Request, []fit.Verdict) {
		switch name := request.PriorityClass; {
		case request.Admitted || byName[name] != nil || inventory.IsCriticalClass(name):
		case name == "" && fallback != nil:
			request.PriorityClass = fallback.Name
		case name == "":
		case missing != nil:
			return request, []fit.Verdict{missing.Unseen("The PriorityClass %s was not checked.", name)}
		default:
			return request, []fit.Verdict{fit.Refusal(fit.StepPriorityClass, "There is no PriorityClass %s. %s Correct priority_class, or create it.",
				name, wording.Nearest(name, inventory.Names(objects.PriorityClasses.Items)))}
		}
		return request, nil
	}
}

// runtimeClass adds the class's overhead, node selector and tolerations.
func runtimeClass(objects *inventory.Inventory) fit.Adjuster {
	byName, missing := objects.RuntimeClasses.ByName(), objects.Missing(inventory.RuntimeClassKind)
	return func(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
		name := request.RuntimeClass
		class := byName[name]
		switch {
		case name == "" || request.Admitted:
			return request, nil
		case class == nil && missing != nil:
			return request, []fit.Verdict{missing.Unseen("The RuntimeClass %s was not checked.", name)}
		case class == nil:
			return request, []fit.Verdict{fit.Refusal(fit.StepRuntimeClass, "There is no RuntimeClass %s. %s Correct runtime_class, or create it.",
				name, wording.Nearest(name, inventory.Names(objects.RuntimeClasses.Items)))}
		case class.Unreadable != "":
			return request, []fit.Verdict{class.NotRead("RuntimeClass")}
		}
		selector, overhead := labels.Set(class.Scheduling.NodeSelector), spec.AmountsOf(class.Overhead.PodFixed).Minus(nil)
		if key := fit.Select(&request.Selection, selector); key != "" {
			return request, []fit.Verdict{fit.Refusal(fit.StepRuntimeClass, "The RuntimeClass %s selects nodes with %s=%s, and refuses a pod that selects %[2]s=%[4]s. "+
				"Drop that selector, or choose another class.", name, key, selector[key], request.NodeSelector[key])}
		}
		request.Overhead, request.Tolerations = request.Overhead.Plus(overhead), append(request.Tolerations, class.Scheduling.Tolerations...)
		if len(selector) > 0 {
			verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "The RuntimeClass %s adds the node selector %s.", name, selector))
		}
		if len(overhead) > 0 {
			verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "The RuntimeClass %s adds an overhead of %s.", name, wording.Amounts(overhead)))
		}
		return request, verdicts
	}
}
