package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// dryRun counts what the cluster's webhooks and policies added to the pod, beyond what the rules before it did.
// A fix changes the pod that was sent, so only what admission added to that is taken over.
func dryRun(pod *fit.Pod) {
	run := pod.Set.DryRuns[pod.Namespace]
	if run.Admitted == nil {
		return
	}
	admitted, options := run.Admitted, podresource.PodResourcesOptions{}
	asSent := pod.DeepCopy()
	maps.Copy(asSent.Spec.Containers[pod.Set.Main].Resources.Requests, run.Sent.Requests.ResourceList())
	maps.Copy(asSent.Spec.Containers[pod.Set.Main].Resources.Limits, run.Sent.ContainerLimits().ResourceList())
	beyondRequests := func(pod *corev1.Pod) spec.Amounts {
		return spec.AmountsOf(podresource.PodLimits(pod, options)).Minus(spec.AmountsOf(podresource.PodRequests(pod, options)))
	}
	pod.Injected = spec.AmountsOf(podresource.PodRequests(admitted, options)).
		Minus(spec.AmountsOf(podresource.PodRequests(asSent, options)))
	pod.InjectedLimits = beyondRequests(admitted).Minus(beyondRequests(asSent))
	if len(pod.Injected) > 0 {
		pod.Note(fit.Always, reason.DryRunChanged{Namespace: pod.Namespace, Added: pod.Injected})
	}
	changed := reason.DryRunChanged{Namespace: pod.Namespace, Selector: labels.Merge(admitted.Spec.NodeSelector, nil)}
	maps.DeleteFunc(changed.Selector, func(key, value string) bool {
		own, sent := run.Sent.NodeSelector[key]
		return sent && own == value
	})
	pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, changed.Selector)
	changed.Fields = takePlacementFields(pod, run)
	if len(changed.Selector)+len(changed.Fields) > 0 {
		pod.Note(fit.WithRefusal, changed)
	}
	for _, toleration := range admitted.Spec.Tolerations {
		// Every pod gets two for a node that is down, which would not run there.
		if toleration.TolerationSeconds == nil {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
		}
	}
	pod.Labels = labels.Merge(pod.Labels, admitted.Labels)
	pod.Spec.PriorityClassName, pod.Spec.SchedulerName = admitted.Spec.PriorityClassName, admitted.Spec.SchedulerName
}

// takePlacementFields gives the pod the affinity, spread and ports that admission did, and names those that differ.
func takePlacementFields(pod *fit.Pod, run fit.DryRun) (fields []string) {
	admitted, same := &run.Admitted.Spec, equality.Semantic.DeepEqual
	own := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	theirs := cmp.Or(admitted.Affinity, &corev1.Affinity{})
	if !same(theirs.NodeAffinity, cmp.Or(run.Sent.Affinity(), &corev1.Affinity{}).NodeAffinity) && theirs.NodeAffinity != nil {
		own.NodeAffinity = theirs.NodeAffinity
		fields = append(fields, "node affinity")
	}
	if !same(own.PodAffinity, theirs.PodAffinity) || !same(own.PodAntiAffinity, theirs.PodAntiAffinity) {
		own.PodAffinity = theirs.PodAffinity
		own.PodAntiAffinity = theirs.PodAntiAffinity
		fields = append(fields, "affinity to other pods")
	}
	pod.Spec.Affinity = own
	if !same(pod.Spec.TopologySpreadConstraints, admitted.TopologySpreadConstraints) {
		pod.Spec.TopologySpreadConstraints = admitted.TopologySpreadConstraints
		fields = append(fields, "topology spread")
	}
	sent := cmp.Or(fit.ExclusionsOf(&pod.Spec), &fit.Exclusions{})
	if held := fit.ExclusionsOf(admitted); held != nil && len(held.Ports) > len(sent.Ports) {
		pod.Main().Ports = held.Ports
		fields = append(fields, "host ports")
	}
	return fields
}

// dryRunFailure reports a refusal that no rule explains.
func dryRunFailure(pod *fit.Pod) {
	failure := pod.Set.DryRuns[pod.Namespace].Failure
	if failure == "" {
		return
	}
	for _, limit := range pod.AllLimits() {
		switch {
		case limit.Allows[fit.NowAtMost] > 0 || slices.Contains([]fit.Step{fit.StepNodes, fit.StepQueue, fit.StepTopology}, limit.Step):
		case limit.Allows[fit.EmptyAtMost] == 0:
			return
		case strings.Contains(failure, "quota"):
			pod.Note(fit.Always, reason.DryRunOverQuota{Namespace: pod.Namespace})
			return
		}
	}
	pod.CannotCheck(reason.DryRunFailed{Namespace: pod.Namespace, Failure: failure})
}
