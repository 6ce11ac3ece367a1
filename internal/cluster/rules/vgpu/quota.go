package vgpu

import (
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// QuotaCharge is the memory and the cores that HAMi charges a pod, over all its cards. A part of a card's memory is
// taken on the largest card.
func (s *Scheduler) QuotaCharge(pod *fit.Pod, on *fit.OnEachNode) spec.Amounts {
	a, charge := s.askOf(pod), spec.Amounts{}
	for _, resource := range on.Resources {
		for node := range on.Cluster.Nodes {
			if resource.Owner(node) == s && resource.PodsThatFit(node, fit.IfHealthy) > 0 && !resource.Unverified(node) {
				memory := a.memoryOn(s.cardsOf(&on.Cluster.Nodes[node]).largest())
				charge[s.memoryKey] = max(charge[s.memoryKey], spec.Times(memory, a.cards))
				charge[s.coresKey] = spec.Times(a.cores, a.cards)
			}
		}
	}
	return charge
}

// QuotaUse is what HAMi charges a running pod. Where its annotation does not parse, its node is unverified.
func QuotaUse(pod *fit.RunningPod) spec.Amounts {
	var held load
	shares, _ := parseShares(pod.SharedCards)
	for _, share := range shares {
		held.add(share)
	}
	return spec.Amounts{hamiMemory: held.memory, hamiCores: held.cores}
}
