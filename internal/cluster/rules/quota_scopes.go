package rules

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// chargedPod is what a quota sees of a pod.
type chargedPod struct {
	requests, limits                           spec.Amounts
	priorityClass                              string
	bestEffort, hasDeadline, crossesNamespaces bool
}

// charge is what the pod takes of a quota's key. It also gives the pod's own name for that resource.
func (p chargedPod) charge(name string) (key string, amount int64) {
	if key, isLimit := strings.CutPrefix(name, "limits."); isLimit && spec.CanOvercommit(key) {
		return key, p.limits[key]
	}
	if key, isRequest := strings.CutPrefix(name, "requests."); isRequest || !spec.IsExtended(name) && name != spec.Pods {
		return key, p.requests[key]
	}
	if name == spec.Pods || name == "count/pods" {
		return spec.Pods, 1
	}
	return name, 0
}

func scopesOf(quota *inventory.ResourceQuota) (scopes []corev1.ScopedResourceSelectorRequirement) {
	for _, scope := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

// inScope also names a scope that it does not know, where no other rules the pod out.
func (p chargedPod) inScope(quota *inventory.ResourceQuota) (matches bool, unknown corev1.ResourceQuotaScope) {
	for _, scope := range scopesOf(quota) {
		listed := p.priorityClass != "" && slices.Contains(scope.Values, p.priorityClass)
		holds, known := map[corev1.ResourceQuotaScope]bool{
			corev1.ResourceQuotaScopeTerminating: p.hasDeadline, corev1.ResourceQuotaScopeNotTerminating: !p.hasDeadline,
			corev1.ResourceQuotaScopeBestEffort: p.bestEffort, corev1.ResourceQuotaScopeNotBestEffort: !p.bestEffort,
			corev1.ResourceQuotaScopeCrossNamespacePodAffinity: p.crossesNamespaces, corev1.ResourceQuotaScopeVolumeAttributesClass: false,
			corev1.ResourceQuotaScopePriorityClass: map[corev1.ScopeSelectorOperator]bool{
				corev1.ScopeSelectorOpIn: listed, corev1.ScopeSelectorOpNotIn: !listed,
				corev1.ScopeSelectorOpExists: p.priorityClass != "", corev1.ScopeSelectorOpDoesNotExist: p.priorityClass == "",
			}[scope.Operator],
		}[scope.ScopeName]
		if !known {
			unknown = scope.ScopeName
		} else if !holds {
			return false, ""
		}
	}
	return unknown == "", unknown
}

// chargedOf is for a pod that has its defaults.
func chargedOf(template corev1.PodTemplateSpec) chargedPod {
	pod := &corev1.Pod{Spec: template.Spec}
	own := spec.AmountsOf(podresource.PodRequests(pod, podresource.PodResourcesOptions{ExcludeOverhead: true}))
	return chargedPod{
		requests:          spec.AmountsOf(podresource.PodRequests(pod, podresource.PodResourcesOptions{})),
		limits:            spec.AmountsOf(podresource.PodLimits(pod, podresource.PodResourcesOptions{})),
		priorityClass:     pod.Spec.PriorityClassName,
		bestEffort:        own[spec.CPU]+own[spec.Memory] == 0,
		hasDeadline:       pod.Spec.ActiveDeadlineSeconds != nil,
		crossesNamespaces: crossesNamespaces(pod.Spec.Affinity),
	}
}

// newChargedPod adds what webhooks do.
func newChargedPod(pod *fit.Pod) chargedPod {
	charged := chargedOf(corev1.PodTemplateSpec{Spec: pod.Spec})
	charged.requests = charged.requests.Plus(pod.Injected)
	charged.limits = charged.limits.Plus(pod.InjectedLimits)
	for key := range charged.limits {
		charged.limits[key] += pod.Injected[key]
	}
	return charged
}

func crossesNamespaces(affinity *corev1.Affinity) bool {
	affinity = cmp.Or(affinity, &corev1.Affinity{})
	near := cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{})
	apart := cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	terms := slices.Concat(near.RequiredDuringSchedulingIgnoredDuringExecution, apart.RequiredDuringSchedulingIgnoredDuringExecution)
	for _, weighted := range slices.Concat(near.PreferredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution) {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	})
}
