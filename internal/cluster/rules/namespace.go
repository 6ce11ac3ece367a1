package rules

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// namespace refuses a pod whose namespace is not there, and adds the namespace's node selector.
func namespace(objects *inventory.Inventory) fit.Rule {
	byName := objects.Namespaces.ByID()
	names := sync.OnceValue(func() []string { return inventory.Names(objects.Namespaces.Items) })
	missing := objects.Missing(inventory.NamespaceKind, inventory.ResourceQuotaKind, inventory.LimitRangeKind)
	return func(pod *fit.Pod) {
		if pod.Namespace == "" || pod.Set.Exists {
			return
		}
		if missing != nil {
			pod.CannotRead(reason.Ref{Kind: "namespaces"}, missing)
		}
		object := reason.Ref{Kind: "namespace", Name: pod.Namespace}
		switch found := byName[pod.Namespace]; {
		case found == nil && objects.Namespaces.Coverage() == inventory.Given:
			pod.Refuse(fit.StepNamespace, reason.NotFound{Object: object, Existing: names()})
		case found == nil:
		case found.Unreadable != "":
			pod.CannotCheck(found.NotRead(object.Kind))
		case found.Status.Phase == corev1.NamespaceTerminating:
			pod.Refuse(fit.StepNamespace, reason.BeingDeleted{Object: object})
		case pod.Set.DryRuns[pod.Namespace].Admitted == nil: // A dry run shows what the annotations really do.
			applyAnnotations(pod, found, object)
		}
	}
}

func applyAnnotations(pod *fit.Pod, namespace *inventory.Namespace, object reason.Ref) {
	if namespace.Annotations.DefaultTolerations+namespace.Annotations.AllowedTolerations != "" {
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

var knownSchedulers = []string{corev1.DefaultSchedulerName, spec.VolcanoScheduler, spec.KAIScheduler, vgpu.HAMiScheduler}

// KnowsScheduler reports whether there are rules for the scheduler of that name.
func KnowsScheduler(name string) bool {
	return name == "" || slices.Contains(knownSchedulers, name)
}

// noQueuesSeen leaves a spec's status as it is, since the roles and snapshots of earlier releases must give the answers that they gave.
func noQueuesSeen(pod *fit.Pod, when fit.When, cause reason.NoQueuesSeen) {
	if pod.Set.Origin == nil {
		pod.Note(when, cause)
	} else {
		pod.CannotCheck(cause)
	}
}

// skippedSteps names what the question does not let the check see.
func skippedSteps(objects *inventory.Inventory) fit.Rule {
	return func(pod *fit.Pod) {
		if kinds := UncheckedSteps(objects, pod.Set.Demand.Scope); kinds != "" {
			pod.Note(fit.Always, reason.StepsLeftOut{Kinds: kinds})
		}
		if name := pod.Spec.SchedulerName; !KnowsScheduler(name) {
			if meant, isNear := spec.Misspelt(name, []string{corev1.DefaultSchedulerName, spec.VolcanoScheduler}); isNear {
				pod.CannotCheck(reason.SchedulerUnseen{Name: name, Meant: meant})
			} else {
				pod.Note(fit.Always, reason.SchedulerUnseen{Name: name})
			}
		}
		if pod.Set.Demand.AIHCQueue != "" {
			pod.CannotCheck(reason.NotAnAIHCPool{})
		}
	}
}
