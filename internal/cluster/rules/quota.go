package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// quotas is the admission plugin ResourceQuota.
type quotas struct {
	objects     *inventory.Inventory
	byNamespace map[string][]*inventory.ResourceQuota
	// pods has those of each namespace that has a quota.
	pods func() map[string][]*inventory.Pod
	uses lazy.Memo[string, map[quotaLine]inventory.Use]
}

type quotaLine struct {
	quota *inventory.ResourceQuota
	name  string
}

const quotaKind = "ResourceQuota"

func newQuotas(objects *inventory.Inventory) *quotas {
	q := &quotas{objects: objects, byNamespace: objects.Quotas.ByNamespace()}
	delete(q.byNamespace, "")
	q.pods = sync.OnceValue(func() map[string][]*inventory.Pod {
		pods := map[string][]*inventory.Pod{}
		for pod := range objects.Pods.All() {
			if q.byNamespace[pod.Namespace] != nil {
				pods[pod.Namespace] = append(pods[pod.Namespace], pod)
			}
		}
		return pods
	})
	return q
}

// chargePod leaves out a pod that waits, which has been charged.
func (q *quotas) chargePod(pod *fit.Pod) {
	if pod.Set.Exists && pod.Set.BoundTo == nil || q.byNamespace[pod.Namespace] == nil {
		return
	}
	charged, missingClasses := newChargedPod(pod), q.objects.Missing(inventory.PriorityClassKind)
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
		case byClass && charged.priorityClass == "" && missingClasses != nil:
			pod.CannotRead(quota.Ref(quotaKind), missingClasses)
		case matches:
			pod.Charge(fit.Account{Step: fit.StepQuota, Object: quota.Ref(quotaKind), Charges: q.chargesOf(pod, charged, quota)})
		}
	}
}

func (q *quotas) chargesOf(pod *fit.Pod, charged chargedPod, quota *inventory.ResourceQuota) (charges fit.Charges) {
	for _, name := range hardKeys(quota) {
		key, amount := charged.charge(name)
		isLimit := strings.HasPrefix(name, "limits.")
		if !pod.Set.Exists && leavesOut(pod, key, isLimit) {
			cause := reason.MustState{Object: quota.Ref(quotaKind), Line: name, Key: key, LacksOnlyLimit: isLimit && pod.Own[key] > 0}
			pod.Refuse(fit.StepQuota, cause).Key = key
		} else if amount > 0 {
			use := q.usesIn(quota.Namespace)[quotaLine{quota, name}]
			charge := fit.Charge{Budget: budgetOf(quota, name, key, use), Amount: amount, Fixed: amount - pod.Own[key]}
			if gap := q.missingTemplates(quota.Namespace); gap != nil && (isLimit || scopesOf(quota) != nil) {
				pod.CannotRead(quota.Ref(quotaKind), gap)
			}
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

// usesIn is what the pods of a namespace take of each line of its quotas.
func (q *quotas) usesIn(namespace string) map[quotaLine]inventory.Use {
	return q.uses.Get(namespace, func() map[quotaLine]inventory.Use {
		chargesOf := inventory.ByTemplate(func(template corev1.PodTemplateSpec) map[quotaLine]int64 {
			charged, charges := chargedOf(template), map[quotaLine]int64{}
			for _, quota := range q.byNamespace[namespace] {
				if matches, _ := charged.inScope(quota); matches {
					for _, name := range hardKeys(quota) {
						_, charges[quotaLine{quota, name}] = charged.charge(name)
					}
				}
			}
			return charges
		})
		return inventory.UseBy(q.objects.Horizon, slices.Values(q.pods()[namespace]), q.objects.Removed,
			func(pod *inventory.Pod, charge func(quotaLine, int64)) {
				if pod.Namespace == namespace {
					for line, amount := range chargesOf(pod) {
						charge(line, amount)
					}
				}
			})
	})
}

// missingTemplates is nil unless a quota's room rests on the limits or the scopes of a pod, and the source does not show those.
func (q *quotas) missingTemplates(namespace string) *reason.Gap {
	gap := q.objects.MissingDetail(inventory.PodTemplates)
	isKept := func(pod *inventory.Pod) bool {
		return pod.Lifetime == fit.Service && q.objects.Horizon == fit.JobsEnded
	}
	isRemoved := func(stop inventory.Stop) bool { return stop.Namespace == namespace }
	if gap != nil && (slices.ContainsFunc(q.pods()[namespace], isKept) || slices.ContainsFunc(q.objects.Removed, isRemoved)) {
		return gap
	}
	return nil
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
func budgetOf(quota *inventory.ResourceQuota, name, key string, use inventory.Use) *fit.Budget {
	hard := spec.AmountOf(key, hardOf(quota)[corev1.ResourceName(name)])
	used, counted := quota.Status.Used[corev1.ResourceName(name)]
	budget := &fit.Budget{
		ID: "quota " + quota.ID() + " " + name, Name: name, Key: key, Setting: fmt.Sprintf("spec.hard[%q]", name),
		Room: use.RoomIn(hard, spec.AmountOf(key, used)),
	}
	// Until the controller has counted what is used, every pod is refused.
	if _, enforced := quota.Status.Hard[corev1.ResourceName(name)]; enforced && !counted {
		budget.Room.Now = 0
	}
	return budget
}
