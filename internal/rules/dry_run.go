package rules

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// dryRun counts what the cluster's webhooks and policies added to the pod, beyond what the rules before it did.
func dryRun(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
	run := request.DryRuns[request.Namespace]
	if run.Admitted == nil {
		return request, nil
	}
	pod, expected := run.Admitted, request.Total()
	for key, amount := range run.Sent {
		expected[key] = amount + request.Overhead[key]
	}
	requests := spec.AmountsOf(podresource.PodRequests(pod, podresource.PodResourcesOptions{}))
	limits := spec.AmountsOf(podresource.PodLimits(pod, podresource.PodResourcesOptions{}))
	if added := requests.Minus(expected); len(added) > 0 {
		request.Overhead, request.Injected = request.Overhead.Plus(added), request.Injected.Plus(added)
		verdicts = append(verdicts, fit.Remark(fit.Always, "In a dry run in %s, admission added %s to the pod.", request.Namespace, wording.Amounts(added)))
	}
	request.ExtraLimits = limits.Minus(requests).Minus(request.ContainerLimits().Minus(request.Requests))

	// A retry changes the spec's own selection, so only what admission added to that is taken over.
	added := labels.Merge(pod.Spec.NodeSelector, nil)
	maps.DeleteFunc(added, func(key, value string) bool {
		own, sent := run.Selection.NodeSelector[key]
		return sent && own == value
	})
	if request.NodeSelector = labels.Merge(request.NodeSelector, added); len(added) > 0 {
		verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "In a dry run in %s, admission added the node selector %s.", request.Namespace, added))
	}
	for _, toleration := range pod.Spec.Tolerations {
		// Every pod gets two for a node that is down, which would not run there.
		if toleration.TolerationSeconds == nil {
			request.Tolerations = append(request.Tolerations, toleration)
		}
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && !equality.Semantic.DeepEqual(affinity, run.Selection.Affinity()) {
		request.NodeAffinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "In a dry run in %s, admission changed the pod's node affinity.", request.Namespace))
	}
	request.PriorityClass, request.SchedulerName = pod.Spec.PriorityClassName, pod.Spec.SchedulerName
	return request, verdicts
}

// dryRunFailure reports a refusal that no rule explains. It has to be the last limit.
func dryRunFailure(placement *fit.Placement) []fit.Verdict {
	namespace := placement.Request.Namespace
	run := placement.Request.DryRuns[namespace]
	if run.Failure == "" {
		return nil
	}
	for _, verdict := range placement.Verdicts {
		refusesNow := verdict.Allows != nil && verdict.Allows[fit.NowAtMost] == 0
		switch {
		case !refusesNow || verdict.Step == "" || verdict.Step == fit.StepQueue || verdict.Step == fit.StepTopology:
		case verdict.Allows[fit.EmptyAtMost] == 0:
			return nil
		case strings.Contains(run.Failure, "quota"):
			return []fit.Verdict{fit.Remark(fit.Always, "The quota of %s is used up for now, so the dry run could not show what webhooks add to the pod.", namespace)}
		}
	}
	return []fit.Verdict{fit.NotChecked("A dry run of the pod in %s failed: %s.", namespace, strings.TrimSuffix(run.Failure, "."))}
}
