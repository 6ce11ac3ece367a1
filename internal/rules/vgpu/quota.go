package vgpu

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// QuotaCharge is the memory and the cores that HAMi charges a pod, over all its cards. A part of a card's memory is
// taken on the largest card.
func QuotaCharge(placement *fit.Placement) spec.Amounts {
	for _, resource := range placement.Resources {
		var memory int64
		var owner *scheduler
		for node := range placement.Cluster.Nodes {
			if s, ok := resource.Owner(node).(*scheduler); ok && !s.isVolcano && resource.PodsThatFit(node, fit.IfHealthy) > 0 && !resource.Unverified(node) {
				owner, memory = s, max(memory, s.askOf(placement.Request.Requests).memoryOn(s.cardsOf(&placement.Cluster.Nodes[node]).largest()))
			}
		}
		if owner != nil {
			a := owner.askOf(placement.Request.Requests)
			return spec.Amounts{owner.memoryKey: spec.Times(memory, a.cards), owner.coresKey: spec.Times(a.cores, a.cards)}
		}
	}
	return nil
}

// QuotaUse is what HAMi charges a running pod. Where its annotation does not parse, its node is unverified.
func QuotaUse(pod *fit.Pod) spec.Amounts {
	var held load
	shares, _ := parseShares(pod.SharedCards)
	for _, share := range shares {
		held.add(share)
	}
	return spec.Amounts{hamiMemory: held.memory, hamiCores: held.cores}
}
