package rules

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/allowance"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// quotas is the admission plugin ResourceQuota.
type quotas struct {
	byNamespace map[string][]inventory.ResourceQuota
	// permanent has each namespace's pods that stay charged when all jobs end.
	permanent map[string][]*inventory.Pod
	// sharingCards has each namespace's pods that hold parts of cards.
	sharingCards   map[string][]*inventory.Pod
	missingClasses *fit.Gap
}

func newQuotas(objects *inventory.Inventory) *quotas {
	q := &quotas{
		byNamespace: objects.Quotas.ByNamespace(), permanent: map[string][]*inventory.Pod{}, sharingCards: map[string][]*inventory.Pod{},
		missingClasses: objects.Missing(inventory.PriorityClassKind),
	}
	for i, pod := range objects.Pods.Items {
		if pod.SharedCards != "" {
			q.sharingCards[pod.Namespace] = append(q.sharingCards[pod.Namespace], &objects.Pods.Items[i])
		}
		if pod.Permanent && q.byNamespace[pod.Namespace] != nil {
			q.permanent[pod.Namespace] = append(q.permanent[pod.Namespace], &objects.Pods.Items[i])
		}
	}
	return q
}

func (q *quotas) of(request *fit.Request) []inventory.ResourceQuota {
	if request.Namespace == "" {
		return nil
	}
	return q.byNamespace[request.Namespace]
}

// chargedPod is what a quota sees of a pod.
type chargedPod struct {
	requests, limits        spec.Amounts
	priorityClass           string
	bestEffort, hasDeadline bool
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

func scopesOf(quota inventory.ResourceQuota) (scopes []corev1.ScopedResourceSelectorRequirement) {
	for _, scope := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

// inScope also names a scope that it does not know, where no other rules the pod out.
func (p chargedPod) inScope(quota inventory.ResourceQuota) (matches bool, unknown corev1.ResourceQuotaScope) {
	for _, scope := range scopesOf(quota) {
		listed := p.priorityClass != "" && slices.Contains(scope.Values, p.priorityClass)
		holds, known := map[corev1.ResourceQuotaScope]bool{
			corev1.ResourceQuotaScopeTerminating: p.hasDeadline, corev1.ResourceQuotaScopeNotTerminating: !p.hasDeadline,
			corev1.ResourceQuotaScopeBestEffort: p.bestEffort, corev1.ResourceQuotaScopeNotBestEffort: !p.bestEffort,
			corev1.ResourceQuotaScopeCrossNamespacePodAffinity: false, corev1.ResourceQuotaScopeVolumeAttributesClass: false,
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

func (q *quotas) onPods(placement *fit.Placement) (verdicts []fit.Verdict) {
	request := &placement.Request
	if request.Admitted || q.of(request) == nil {
		return nil
	}
	requests, limits := fit.PodAmounts(request.Containers())
	pod := chargedPod{
		requests: request.Total(), limits: request.ContainerLimits().Plus(request.ExtraLimits), priorityClass: request.PriorityClass,
		bestEffort: requests[spec.CPU]+requests[spec.Memory] == 0, hasDeadline: request.HasDeadline,
	}
	for key := range limits {
		pod.limits[key] += request.Overhead[key]
	}
	for _, quota := range q.of(request) {
		matches, unknown := pod.inScope(quota)
		byClass := slices.ContainsFunc(scopesOf(quota), func(s corev1.ScopedResourceSelectorRequirement) bool {
			return s.ScopeName == corev1.ResourceQuotaScopePriorityClass
		})
		switch {
		case quota.Unreadable != "":
			verdicts = append(verdicts, quota.NotRead("ResourceQuota"))
		case unknown != "":
			verdicts = append(verdicts, fit.NotChecked("The ResourceQuota %s was not checked, because its scope %s is not one that this release knows.", quota.ID(), unknown))
		case byClass && pod.priorityClass == "" && q.missingClasses != nil:
			verdicts = append(verdicts, q.missingClasses.Unseen("The ResourceQuota %s was not checked, because it depends on the default PriorityClass.", quota.ID()))
		case matches:
			verdicts = append(verdicts, q.check(quota, pod, request)...)
		}
	}
	return verdicts
}

func (q *quotas) check(quota inventory.ResourceQuota, pod chargedPod, request *fit.Request) (verdicts []fit.Verdict) {
	var allowances allowance.List
	for _, name := range hardKeys(quota) {
		key, charge := pod.charge(name)
		isLimit := strings.HasPrefix(name, "limits.")
		if (key == spec.CPU || key == spec.Memory) && slices.ContainsFunc(request.Containers(), func(c fit.Container) bool {
			_, stated := map[bool]spec.Amounts{true: c.Limits, false: c.Requests}[isLimit][key]
			return !stated
		}) {
			argument := key
			if isLimit && request.Requests[key] > 0 {
				argument += "_limit"
			}
			verdict := fit.Refusal(fit.StepQuota, "The ResourceQuota %s counts %s, so it refuses a container that does not state it. "+
				"Set %s to an amount, or give the namespace a LimitRange with a default.", quota.ID(), name, argument)
			verdict.Key = key
			verdicts = append(verdicts, verdict)
		} else if charge > 0 {
			found := roomIn(quota, name, key, charge)
			found.Empty -= q.permanentUse(quota, name)
			if found.Fixed = charge - request.Requests[key]; isLimit && request.Limits[key] > request.Requests[key] {
				found.Fixed = charge
			}
			allowances = append(allowances, found)
		}
	}
	if allowances != nil {
		verdicts = append(verdicts, quotaVerdict(quota, allowances, request))
	}
	return verdicts
}

func (q *quotas) permanentUse(quota inventory.ResourceQuota, name string) (used int64) {
	for _, running := range q.permanent[quota.Namespace] {
		pod := chargedPod{requests: spec.Amounts{}, limits: running.Charge.Limits, priorityClass: running.Charge.PriorityClass}
		for _, request := range running.Requests {
			pod.requests[request.Key] = request.Amount
		}
		pod.bestEffort = pod.requests[spec.CPU]+pod.requests[spec.Memory] == 0
		if matches, _ := pod.inScope(quota); matches {
			_, charge := pod.charge(name)
			used = spec.Add(used, charge)
		}
	}
	return used
}

// hardOf is the spec, which the controller copies into the status within seconds.
func hardOf(quota inventory.ResourceQuota) corev1.ResourceList {
	if quota.Spec.Hard == nil {
		return quota.Status.Hard
	}
	return quota.Spec.Hard
}

func hardKeys(quota inventory.ResourceQuota) (names []string) {
	for name := range hardOf(quota) {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// roomIn is what one line of a quota leaves for a pod that takes charge of it. key is the pod's name for the resource.
func roomIn(quota inventory.ResourceQuota, name, key string, charge int64) allowance.Allowance {
	hard := spec.AmountOf(key, hardOf(quota)[corev1.ResourceName(name)])
	used, counted := quota.Status.Used[corev1.ResourceName(name)]
	found := allowance.Allowance{Name: name, Key: key, Charge: charge, Empty: hard, Now: hard - spec.AmountOf(key, used)}
	// Until the controller has counted what is used, every pod is refused.
	if _, enforced := quota.Status.Hard[corev1.ResourceName(name)]; enforced && !counted {
		found.Now = 0
	}
	return found
}

func quotaVerdict(quota inventory.ResourceQuota, allowances allowance.List, request *fit.Request) fit.Verdict {
	return allowances.Verdict(fit.StepQuota, "The ResourceQuota "+quota.ID(), request.MinInstances, func(a allowance.Allowance) string {
		return fmt.Sprintf("spec.hard[%q]", a.Name)
	})
}
