package rules

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

var securityChecks = sync.OnceValue(func() policy.Evaluator {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		panic(err) // They are Kubernetes' own.
	}
	return evaluator
})

// podSecurity holds the pods of a manifest to the level that their namespace enforces. No other pod shows its security context.
func podSecurity(objects *inventory.Inventory) fit.Rule {
	namespaces := objects.Namespaces.ByID()
	return func(pod *fit.Pod) {
		set, namespace := pod.Set, namespaces[pod.Namespace]
		if namespace == nil || set.Origin == nil || set.Exists || set.IsMadeAgain || set.DryRuns[pod.Namespace].Admitted != nil {
			return
		}
		faultAt := func(level api.Level) string {
			standard := api.LevelVersion{Level: level, Version: namespace.Enforces().Version}
			metadata := &metav1.ObjectMeta{Annotations: set.Template.Annotations}
			result := policy.AggregateCheckResults(securityChecks().EvaluatePod(standard, metadata, &pod.Spec))
			return result.ForbiddenReason()
		}
		cause := reason.BreaksPodSecurity{Namespace: namespace.Name, Level: string(namespace.Enforces().Level)}
		if cause.Fault = faultAt(namespace.Enforces().Level); cause.Fault == "" {
			return
		}
		// An operator may add what the level restricted asks for. It takes away nothing that baseline forbids.
		if kind := objects.Registry.Titled(set.Job.Kind); kind != nil && !kind.IsBuiltIn() && faultAt(api.LevelBaseline) == "" {
			pod.CannotCheck(cause)
			return
		}
		pod.Refuse(fit.StepNamespace, cause)
	}
}
