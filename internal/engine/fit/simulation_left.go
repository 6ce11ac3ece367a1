package fit

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// MayLeave says, for each job, whether some run  in the scenario Empty or Now leaves one of its own pods refused, or without a node.
func (m *Simulation) MayLeave(scenario Scenario) map[*Job]search.Proof {
	proofs := map[*Job]search.Proof{}
	record := func(job *Job, proof search.Proof) {
		if proofs[job] != search.Exists && proof != search.None {
			proofs[job] = proof
		}
	}
	admissions, hasAllWays := m.admissions(scenario)
	for _, job := range m.Jobs {
		proofs[job] = search.None
	}
	for _, each := range m.members {
		if each.Queue != nil && (!hasAllWays || each.routes[0].levels() != nil) {
			record(m.Jobs[each.job], search.Unknown)
		}
	}
	phases, _ := m.phases()
	newNodes := slices.Concat(m.coming, m.affordableNewNodes())
	for _, admitted := range admissions {
		shares := admitted.sharesIn(phases[0])
		if admitted.refusal != nil {
			shares = m.unqueuedShares(func(queued *member) { record(m.Jobs[queued.job], search.Exists) })
		}
		shares = slices.DeleteFunc(shares, func(s share) bool {
			isRefused := s.isRefused(scenario) || m.Jobs[s.job].isRefused(scenario)
			if isRefused {
				record(m.Jobs[s.job], search.Exists)
			}
			return isRefused
		})
		for short := range m.overdrafts(shares, scenario) {
			record(m.Jobs[short.job], search.Exists)
		}
		l := m.Cluster.newLayout(shares, scenario, newNodes)
		for set, proof := range search.FindLeft(&l.Problem, m.Steps/int64(len(admissions))) {
			for _, s := range l.shares[set] {
				record(m.Jobs[s.job], proof)
			}
		}
	}
	return proofs
}

// unqueuedShares has the pods that wait in no queue. It gives each of the others to queued.
func (m *Simulation) unqueuedShares(queued func(*member)) (shares []share) {
	for _, each := range m.members {
		if each.Queue != nil {
			queued(each)
		} else {
			shares = append(shares, share{member: each, filters: each.on.Filters, count: each.Set.Count})
		}
	}
	return shares
}
