package rules

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

var knownSchedulers = []string{corev1.DefaultSchedulerName, spec.VolcanoScheduler, spec.KAIScheduler, vgpu.HAMiScheduler}

// KnowsScheduler reports whether there are rules for the scheduler of that name.
func KnowsScheduler(name string) bool {
	return name == "" || slices.Contains(knownSchedulers, name)
}

// hardAnnotations are rules of other schedulers that can keep a pod waiting, and that nothing here models.
var hardAnnotations = []string{
	"kai.scheduler/topology-required-placement",
	"kai.scheduler/segment-topology-required-placement",
	"volcano.sh/network-topology-highest-tier",
	"topology.volcano.sh/highest-tier",
	"volcano.sh/numa-topology-policy",
}

// unmodelledRules names each hard rule of the pod that no other rule checks.
func unmodelledRules(pod *fit.Pod) {
	if name := pod.Spec.SchedulerName; !KnowsScheduler(name) {
		unseen := reason.SchedulerUnseen{Name: name}
		if meant, isNear := spec.Misspelt(name, []string{corev1.DefaultSchedulerName, spec.VolcanoScheduler}); isNear {
			unseen.Meant = meant
		}
		pod.CannotCheck(unseen)
	}
	template := reason.Ref{Kind: "pod", Name: "template"}
	for _, key := range hardAnnotations {
		if value := pod.Annotations[key]; value != "" && value != "none" && value != "best-effort" {
			pod.CannotCheck(reason.Unsupported{Object: template, Setting: "the annotation " + key})
		}
	}
	if pod.Spec.SchedulingGroup != nil {
		pod.CannotCheck(reason.Unsupported{Object: template, Setting: "a schedulingGroup"})
	}
}

// HardAnnotationsOf picks those that an object passes on to its pods, as far as their scheduler is concerned.
func HardAnnotationsOf(annotations map[string]string) map[string]string {
	hard := maps.Clone(annotations)
	maps.DeleteFunc(hard, func(key, _ string) bool { return !slices.Contains(hardAnnotations, key) })
	return hard
}

// unreadKinds is for the kinds that bear on a pod which does not refer to them.
func unreadKinds(objects *inventory.Inventory) fit.Rule {
	pods := objects.Refused(inventory.PodKind)
	zones := objects.Refused(inventory.NUMAKind)
	return func(pod *fit.Pod) {
		if pods != nil {
			pod.CannotRead(reason.Ref{Kind: "pods that run"}, pods)
		}
		// The kubelet aligns devices for any pod, and CPU and memory only for a Guaranteed one.
		if zones != nil && (pod.IsGuaranteed() || slices.ContainsFunc(pod.Requests.Keys(), spec.IsExtended)) {
			pod.CannotRead(reason.Ref{Kind: "NUMA zones"}, zones)
		}
	}
}

// Preempts reports whether the pod's scheduler takes pods of lower priority off a node for it, with its default settings.
func Preempts(pod *corev1.PodSpec) bool {
	return pod.NodeName == "" && slices.Contains([]string{"", corev1.DefaultSchedulerName, vgpu.HAMiScheduler}, pod.SchedulerName)
}
