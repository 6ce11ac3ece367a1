package rules

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/allowance"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/dra"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// onClaims counts the ResourceClaim that the scheduler makes for a pod on a node whose devices DRA serves.
// A pod on any other node makes none, so these lines of a quota do not hold it back.
func (q *quotas) onClaims(devices *dra.Devices) fit.Limit {
	return func(placement *fit.Placement) []fit.Verdict {
		request := &placement.Request
		return q.onSomeNodes(placement, func(owner fit.Allocator) bool { return owner == devices }, func() map[string]allowance.Allowance {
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
		})
	}
}

// onSharedCards counts the two lines of a quota that HAMi enforces itself.
func (q *quotas) onSharedCards(placement *fit.Placement) []fit.Verdict {
	return q.onSomeNodes(placement, vgpu.IsHAMi, func() map[string]allowance.Allowance {
		charges := map[string]allowance.Allowance{}
		for key, amount := range vgpu.QuotaCharge(placement) {
			charges["limits."+key] = allowance.Allowance{Key: key, Charge: amount, Fixed: amount}
		}
		return charges
	})
}

// onSomeNodes applies lines of a quota to the pods on the nodes that one kind of allocator serves.
func (q *quotas) onSomeNodes(placement *fit.Placement, serves func(fit.Allocator) bool, chargesByName func() map[string]allowance.Allowance) (verdicts []fit.Verdict) {
	request := &placement.Request
	served := placement.Resources.Where(func(r *fit.ResourceRequest) bool { return slices.ContainsFunc(r.Owners(), serves) })
	if q.of(request) == nil || served == nil {
		return nil
	}
	charges := chargesByName()
	for _, quota := range q.of(request) {
		var allowances allowance.List
		for _, name := range hardKeys(quota) {
			if charge := charges[name]; charge.Charge > 0 && scopesOf(quota) == nil {
				allowances = append(allowances, roomIn(quota, name, charge.Key, charge.Charge))
				allowances[len(allowances)-1].Fixed = charge.Fixed
			}
		}
		if allowances == nil {
			continue
		}
		verdict := quotaVerdict(quota, allowances, request)
		for node := range placement.Cluster.Nodes {
			if !serves(served[0].Owner(node)) {
				elsewhere := placement.CountsOn(node)
				verdict.Allows.Add(&elsewhere)
			}
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}
