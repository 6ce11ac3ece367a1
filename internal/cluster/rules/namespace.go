package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// namespace refuses a pod whose namespace is not there, and adds the namespace's node selector.
func namespace(objects *inventory.Inventory) fit.Rule {
	namespaces := inventory.IndexOf(objects, inventory.NamespaceKind, &objects.Namespaces)
	missing := objects.Missing(inventory.NamespaceKind, inventory.ResourceQuotaKind, inventory.LimitRangeKind)
	return func(pod *fit.Pod) {
		if pod.Namespace == "" || pod.Set.Exists {
			return
		}
		if missing != nil {
			pod.CannotRead(reason.Ref{Kind: "namespaces"}, missing)
		}
		object := reason.Ref{Kind: "namespace", Name: pod.Namespace}
		// A running pod shows that its namespace is there, though a dump may leave that out.
		if namespaces.Get(object.Name) == nil && (namespaces.Missing != nil || pod.Set.IsMadeAgain) {
			return
		}
		switch found := namespaces.Require(&pod.Findings, inventory.Need{Step: fit.StepNamespace, Object: object}); {
		case found == nil:
		case found.Status.Phase == corev1.NamespaceTerminating:
			pod.Refuse(fit.StepNamespace, reason.BeingDeleted{Object: object})
		case pod.Set.DryRuns[pod.Namespace].Admitted == nil: // A dry run shows what the annotations really do.
			applyAnnotations(pod, found, object)
		}
	}
}

func applyAnnotations(pod *fit.Pod, namespace *inventory.Namespace, object reason.Ref) {
	// Default tolerations only open more nodes. A list of those that are allowed can refuse the pod.
	if namespace.Annotations.AllowedTolerations != "" && len(pod.Spec.Tolerations) > 0 {
		pod.CannotCheck(reason.TolerationsLeftOut{Namespace: namespace.Name})
	} else if namespace.Annotations.DefaultTolerations+namespace.Annotations.AllowedTolerations != "" {
		pod.Note(fit.Always, reason.TolerationsLeftOut{Namespace: namespace.Name})
	}
	selector, err := labels.ConvertSelectorToLabelsMap(namespace.Annotations.NodeSelector)
	if err != nil {
		pod.CannotCheck(reason.Unreadable{Object: object, Fault: "its node selector is not valid: " + err.Error()})
		return
	}
	addSelector(pod, fit.StepNamespace, reason.AddsSelector{Object: object, Selector: selector, Assumes: reason.AssumesNodeSelectorPlugin})
}

// UncheckedSteps names the kinds of object that could stop a job, and that a scope with no namespace leaves out.
func UncheckedSteps(objects *inventory.Inventory, scope spec.Scope) string {
	var kinds []string
	for kind, present := range map[string]bool{
		"quotas": objects.Quotas.Len() > 0, "limit ranges": objects.LimitRanges.Len() > 0,
		"queues": objects.ClusterQueues.Len()+objects.LocalQueues.Len() > 0 ||
			objects.VolcanoQueues.Len() > 0 && scope.VolcanoQueue == "" ||
			objects.KAIQueues.Len() > 0 && scope.KAIQueue == "",
	} {
		if present && len(scope.Namespaces) == 0 {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return wording.Listed(kinds)
}

// skippedSteps names what the question does not let the check see.
func skippedSteps(objects *inventory.Inventory) fit.Rule {
	return func(pod *fit.Pod) {
		if kinds := UncheckedSteps(objects, pod.Set.Demand.Scope); kinds != "" {
			pod.Note(fit.Always, reason.StepsLeftOut{Kinds: kinds})
		}
		if pod.Set.Demand.AIHCQueue != "" {
			pod.CannotCheck(reason.NotAnAIHCPool{})
		}
	}
}
