package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// quotas is the admission plugin ResourceQuota.
type quotas struct {
	byNamespace map[string][]*inventory.ResourceQuota
	// permanent has each namespace's pods that stay charged when all jobs end, and replaced those that are about to end.
	permanent, replaced map[string][]*inventory.Pod
	// sharingCards has each namespace's pods that hold parts of cards.
	sharingCards   map[string][]*inventory.Pod
	missingClasses *reason.Gap
}

const quotaKind = "ResourceQuota"

func newQuotas(objects *inventory.Inventory) *quotas {
	q := &quotas{
		byNamespace:    objects.Quotas.ByNamespace(),
		permanent:      map[string][]*inventory.Pod{},
		replaced:       map[string][]*inventory.Pod{},
		sharingCards:   map[string][]*inventory.Pod{},
		missingClasses: objects.Missing(inventory.PriorityClassKind),
	}
	delete(q.byNamespace, "")
	for _, pod := range objects.Pods.Items {
		if pod.SharedCards != "" {
			q.sharingCards[pod.Namespace] = append(q.sharingCards[pod.Namespace], pod)
		}
		if pod.Permanent && q.byNamespace[pod.Namespace] != nil {
			q.permanent[pod.Namespace] = append(q.permanent[pod.Namespace], pod)
		}
	}
	for _, pod := range objects.Replaced {
		q.replaced[pod.Namespace] = append(q.replaced[pod.Namespace], pod)
	}
	return q
}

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

func newChargedPod(pod *fit.Pod) chargedPod {
	own := spec.AmountsOf(podresource.PodRequests(&pod.Pod, podresource.PodResourcesOptions{ExcludeOverhead: true}))
	charged := chargedPod{
		requests:          pod.Requests.Minus(pod.Claimed),
		limits:            pod.TemplateLimits().Plus(pod.InjectedLimits),
		priorityClass:     pod.Spec.PriorityClassName,
		bestEffort:        own[spec.CPU]+own[spec.Memory] == 0,
		hasDeadline:       pod.Spec.ActiveDeadlineSeconds != nil,
		crossesNamespaces: crossesNamespaces(pod.Spec.Affinity),
	}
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

// chargePod is for a pod that does not exist yet. One that does has been charged.
func (q *quotas) chargePod(pod *fit.Pod) {
	if pod.Set.Exists || q.byNamespace[pod.Namespace] == nil {
		return
	}
	charged := newChargedPod(pod)
	for _, quota := range q.byNamespace[pod.Namespace] {
		matches, unknown := charged.inScope(quota)
		byClass := slices.ContainsFunc(scopesOf(quota), func(s corev1.ScopedResourceSelectorRequirement) bool {
			return s.ScopeName == corev1.ResourceQuotaScopePriorityClass
		})
		switch {
		case quota.Unreadable != "":
			pod.CannotCheck(quota.NotRead(quotaKind))
		case unknown != "":
			pod.CannotCheck(reason.Unsupported{Object: quota.Ref(quotaKind), Setting: "the scope " + string(unknown)})
		case byClass && charged.priorityClass == "" && q.missingClasses != nil:
			pod.CannotRead(quota.Ref(quotaKind), q.missingClasses)
		case matches:
			pod.Charge(fit.Account{Step: fit.StepQuota, Object: quota.Ref(quotaKind), Charges: q.chargesOf(pod, charged, quota)})
		}
	}
}

func (q *quotas) chargesOf(pod *fit.Pod, charged chargedPod, quota *inventory.ResourceQuota) (charges fit.Charges) {
	for _, name := range hardKeys(quota) {
		key, amount := charged.charge(name)
		isLimit := strings.HasPrefix(name, "limits.")
		if leavesOut(pod, key, isLimit) {
			cause := reason.MustState{Object: quota.Ref(quotaKind), Line: name, Key: key, LacksOnlyLimit: isLimit && pod.Own[key] > 0}
			pod.Refuse(fit.StepQuota, cause).Key = key
		} else if amount > 0 {
			charge := fit.Charge{Budget: budgetOf(quota, name, key), Amount: amount, Fixed: amount - pod.Own[key]}
			room := &charge.Budget.Room
			*room = fit.RoomOf(
				room.Empty-useOf(q.permanent[quota.Namespace], quota, name, charged),
				room.Now+useOf(q.replaced[quota.Namespace], quota, name, charged),
			)
			if isLimit && pod.Set.Demand.Limits[key] > pod.Own[key] {
				charge.Fixed = amount
			}
			charges = append(charges, charge)
		}
	}
	return charges
}

// leavesOut reports whether a container does not state its CPU or memory. A pod with amounts of its own need not.
func leavesOut(pod *fit.Pod, key string, isLimit bool) bool {
	if key != spec.CPU && key != spec.Memory || podresource.IsPodLevelResourcesSet(&pod.Pod) {
		return false
	}
	for container := range fit.Containers(&pod.Spec) {
		stated := container.Resources.Requests
		if isLimit {
			stated = container.Resources.Limits
		}
		if _, has := stated[corev1.ResourceName(key)]; !has {
			return true
		}
	}
	return false
}

// useOf is what some running pods take of a line. Only a permanent pod's limits and class are kept,
// so one that is replaced is taken to have the limits and the scopes of its successor.
func useOf(pods []*inventory.Pod, quota *inventory.ResourceQuota, name string, successor chargedPod) (used int64) {
	for _, running := range pods {
		pod := successor
		if running.Charge != nil {
			pod = chargedPod{limits: running.Charge.Limits, priorityClass: running.Charge.PriorityClass}
		}
		pod.requests = running.Amounts()
		pod.bestEffort = pod.requests[spec.CPU]+pod.requests[spec.Memory] == 0
		if matches, _ := pod.inScope(quota); matches {
			_, charge := pod.charge(name)
			used = spec.Add(used, charge)
		}
	}
	return used
}

// hardOf is the spec, which the controller copies into the status within seconds.
func hardOf(quota *inventory.ResourceQuota) corev1.ResourceList {
	if quota.Spec.Hard == nil {
		return quota.Status.Hard
	}
	return quota.Spec.Hard
}

func hardKeys(quota *inventory.ResourceQuota) (names []string) {
	for name := range hardOf(quota) {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// budgetOf is one line of a quota. key is a pod's name for the resource.
func budgetOf(quota *inventory.ResourceQuota, name, key string) *fit.Budget {
	hard := spec.AmountOf(key, hardOf(quota)[corev1.ResourceName(name)])
	used, counted := quota.Status.Used[corev1.ResourceName(name)]
	budget := &fit.Budget{
		ID: "quota " + quota.ID() + " " + name, Name: name, Key: key, Setting: fmt.Sprintf("spec.hard[%q]", name),
		Room: fit.RoomOf(hard, hard-spec.AmountOf(key, used)),
	}
	// Until the controller has counted what is used, every pod is refused.
	if _, enforced := quota.Status.Hard[corev1.ResourceName(name)]; enforced && !counted {
		budget.Room.Now = 0
	}
	return budget
}
