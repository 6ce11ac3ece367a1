package rules

import (
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/dra"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

func isServedBy(owner fit.Allocator, on *fit.OnEachNode) bool {
	return slices.ContainsFunc(on.Resources, func(r fit.ResourceRequest) bool { return slices.Contains(r.Owners(), owner) })
}

// chargeClaims counts the ResourceClaim that the scheduler makes for a pod on a node whose devices DRA serves.
// A pod on any other node makes none, so these lines of a quota do not hold it back.
func (q *quotas) chargeClaims(devices *dra.Devices) func(*fit.Pod, *fit.OnEachNode) {
	return func(pod *fit.Pod, on *fit.OnEachNode) {
		if q.byNamespace[pod.Namespace] == nil || !isServedBy(devices, on) {
			return
		}
		lines := claimLines(devices, pod)
		for _, quota := range q.byNamespace[pod.Namespace] {
			account := fit.Account{Step: fit.StepQuota, Object: quota.Ref(quotaKind), OnlyUnder: devices}
			for _, name := range hardKeys(quota) {
				if line := lines[name]; line.Amount > 0 && scopesOf(quota) == nil {
					charge := fit.Charge{
						Budget: budgetOf(quota, name, line.Key, q.claimUse(quota, name)),
						Amount: line.Amount,
						Fixed:  max(line.Amount-pod.Own[line.Key], 0),
					}
					account.Charges = append(account.Charges, charge)
				}
			}
			pod.Charge(account)
		}
	}
}

// claimLines is what the pod's claims take, by the name of a quota's line.
func claimLines(devices *dra.Devices, pod *fit.Pod) map[string]fit.Amount {
	lines := map[string]fit.Amount{}
	for key, amount := range pod.Requests {
		class := devices.ClassFor(key)
		if class == nil {
			continue
		}
		lines["count/resourceclaims.resource.k8s.io"] = fit.Amount{Key: spec.Pods, Amount: max(int64(len(pod.Spec.ResourceClaims)), 1)}
		for _, name := range []string{
			class.Name + ".deviceclass.resource.k8s.io/devices",
			"requests." + fit.ClassKeyPrefix + class.Name,
			"requests." + class.Spec.ExtendedResourceName,
		} {
			if name != "requests."+key || pod.Claimed[key] > 0 { // The pod itself is charged for the keys that it asks by.
				lines[name] = fit.Amount{Key: key, Amount: lines[name].Amount + amount}
			}
		}
	}
	return lines
}

// chargeSharedCards counts the two lines of a quota that HAMi enforces itself. It goes by the pods, and never fills in the quota's status.
func (q *quotas) chargeSharedCards(hami *vgpu.Scheduler) func(*fit.Pod, *fit.OnEachNode) {
	return func(pod *fit.Pod, on *fit.OnEachNode) {
		if q.byNamespace[pod.Namespace] == nil || !isServedBy(hami, on) {
			return
		}
		amounts := hami.QuotaCharge(pod, on)
		for _, quota := range q.byNamespace[pod.Namespace] {
			account := fit.Account{Step: fit.StepQuota, Object: quota.Ref(quotaKind), OnlyUnder: hami}
			for _, name := range hardKeys(quota) {
				if key, isLimit := strings.CutPrefix(name, "limits."); isLimit && amounts[key] > 0 {
					account.Charges = append(
						account.Charges,
						fit.Charge{Budget: q.sharedBudget(quota, name, key), Amount: amounts[key], Fixed: amounts[key]},
					)
				}
			}
			pod.Charge(account)
		}
	}
}

// claimUse is what the pods take of a line by their own requests. The status has their claims too.
func (q *quotas) claimUse(quota *inventory.ResourceQuota, name string) inventory.Use {
	return q.usesIn(quota.Namespace)[quotaLine{quota, name}]
}

func (q *quotas) sharedBudget(quota *inventory.ResourceQuota, name, key string) *fit.Budget {
	chargesOf := func(pod *inventory.Pod, charge func(string, int64)) {
		if pod.SharedCards != "" {
			charge(key, vgpu.QuotaUse(&pod.RunningPod)[key])
		}
	}
	uses := inventory.UseBy(q.objects.Horizon, slices.Values(q.pods()[quota.Namespace]), nil, chargesOf)
	budget := budgetOf(quota, name, key, inventory.Use{})
	budget.Room = uses[key].RoomIn(budget.Room.Empty, 0)
	return budget
}
