package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/allowance"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/dra"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// onClaims counts the ResourceClaim that the scheduler makes for a pod on a node whose devices DRA serves.
// A pod on any other node makes none, so these lines of a quota do not hold it back.
func (q *quotas) onClaims(devices *dra.Devices) fit.Limit {
	return func(placement *fit.Placement) []fit.Verdict {
		return q.onSomeNodes(placement, func(owner fit.Allocator) bool { return owner == devices }, func(quota inventory.ResourceQuota) (allowances allowance.List) {
			charges := claimCharges(devices, &placement.Request)
			for _, name := range hardKeys(quota) {
				if charge := charges[name]; charge.Charge > 0 && scopesOf(quota) == nil {
					found := roomIn(quota, name, charge.Key, charge.Charge)
					found.Fixed = charge.Fixed
					allowances = append(allowances, found)
				}
			}
			return allowances
		})
	}
}

// claimCharges is by the name of a quota's line.
func claimCharges(devices *dra.Devices, request *fit.Request) map[string]allowance.Allowance {
	charges := map[string]allowance.Allowance{}
	for key, amount := range request.Requests {
		class := devices.ClassFor(key)
		if class == nil {
			continue
		}
		charges["count/resourceclaims.resource.k8s.io"] = allowance.Allowance{Key: spec.Pods, Charge: 1, Fixed: 1}
		for _, name := range []string{
			class.Name + ".deviceclass.resource.k8s.io/devices", "requests." + dra.ClassKeyPrefix + class.Name, "requests." + class.Spec.ExtendedResourceName,
		} {
			if name != "requests."+key { // The pod itself is charged that one.
				charges[name] = allowance.Allowance{Key: key, Charge: charges[name].Charge + amount}
			}
		}
	}
	return charges
}

// onSharedCards counts the two lines of a quota that HAMi enforces itself. It goes by the pods, and never fills in the quota's status.
func (q *quotas) onSharedCards(placement *fit.Placement) []fit.Verdict {
	return q.onSomeNodes(placement, vgpu.IsHAMi, func(quota inventory.ResourceQuota) (allowances allowance.List) {
		for _, name := range hardKeys(quota) {
			key, isLimit := strings.CutPrefix(name, "limits.")
			if !isLimit || !spec.IsExtended(key) {
				continue
			}
			hard, charge := spec.AmountOf(key, hardOf(quota)[corev1.ResourceName(name)]), vgpu.QuotaCharge(placement)[key]
			found := allowance.Allowance{Name: name, Key: key, Charge: charge, Fixed: charge, Empty: hard, Now: hard}
			for _, pod := range q.sharingCards[quota.Namespace] {
				held := vgpu.QuotaUse(&pod.Pod)[key]
				if found.Now -= held; pod.Permanent {
					found.Empty -= held
				}
			}
			if charge > 0 {
				allowances = append(allowances, found)
			}
		}
		return allowances
	})
}

// onSomeNodes applies lines of a quota to the pods on the nodes that one kind of allocator serves.
func (q *quotas) onSomeNodes(placement *fit.Placement, serves func(fit.Allocator) bool, linesOf func(inventory.ResourceQuota) allowance.List) (verdicts []fit.Verdict) {
	request := &placement.Request
	served := placement.Resources.Where(func(r *fit.ResourceRequest) bool { return slices.ContainsFunc(r.Owners(), serves) })
	for _, quota := range q.of(request) {
		if served == nil {
			break
		}
		allowances := linesOf(quota)
		if allowances == nil {
			continue
		}
		// With no topology key, all nodes are in the domain "".
		onServed, elsewhere := map[string]*fit.Counts{}, map[string]*fit.Counts{}
		for node := range placement.Cluster.Nodes {
			domain, counts := placement.Cluster.Nodes[node].Labels[request.TopologyKey], placement.CountsOn(node)
			if onServed[domain] == nil {
				onServed[domain], elsewhere[domain] = &fit.Counts{}, &fit.Counts{}
			}
			if serves(served[0].Owner(node)) {
				onServed[domain].Add(&counts)
			} else {
				elsewhere[domain].Add(&counts)
			}
		}
		verdict := quotaVerdict(quota, allowances, request)
		for domain, counts := range onServed {
			if request.TopologyKey == "" {
				*counts = *verdict.Allows
			}
			counts.Cap(verdict.Allows)
			counts.Add(elsewhere[domain])
		}
		verdict.Allows = fit.BestOf(onServed)
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}
