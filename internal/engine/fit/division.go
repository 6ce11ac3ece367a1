package fit

import (
	"slices"
)

// byDivision is the fast path to a status. It decides for copies of one pod that do not depend on each other.
//
// Each such pod takes one of a node's slots and one of each budget's, wherever it goes, and changes no other count.
// So every run places the same number: the least of those sums.
func (m *Simulation) byDivision() (status Status, isDecided bool) {
	if len(m.Jobs) != 1 || len(m.members) != 1 {
		return "", false
	}
	only, wanted := m.members[0], m.members[0].Set.Count
	allowed := m.withinLimits()

	switch {
	case max(allowed[IfHealthy], allowed[ScaledAtMost]) < wanted && only.Set.BoundTo == nil:
		return NoFit, true
	case !only.isIndependent() && wanted > MaxPods:
		return Unverified, true
	case !only.isIndependent():
		return "", false
	}
	allowed.Cap(only.withinBudgets())

	switch isChecked := !m.HasUnchecked(); {
	case isChecked && allowed[Empty] >= wanted:
		return Fits, true
	case isChecked && allowed[Scaled] >= wanted:
		return Declared, true
	case allowed[ScaledAtMost] >= wanted:
		return Unverified, true
	case allowed[IfHealthy] >= wanted:
		return Degraded, true
	}
	return NoFit, true
}

// isIndependent is false where the node of one pod can bear on another, or on whether the pod itself works.
func (m *member) isIndependent() bool {
	isQueuedPlainly := len(m.routes) == 0 || len(m.routes) == 1 && m.routes[0].levels() == nil && m.Set.QueuedCount == 0
	isChargedByNode := slices.ContainsFunc(m.Accounts, func(account Account) bool { return account.OnlyUnder != nil })
	return m.Constraints == nil && m.Set.BoundTo == nil && isQueuedPlainly && !isChargedByNode && !m.on.mayFail()
}

// withinLimits is for a simulation of one set.
func (m *Simulation) withinLimits() Counts {
	allowed := m.members[0].on.OnNodes()
	for _, limit := range slices.Concat(m.Jobs[0].Limits, m.members[0].Limits) {
		allowed.Cap(limit.Allows)
	}
	for _, account := range m.members[0].Accounts {
		if account.OnlyUnder != nil {
			allowed.Cap(m.members[0].on.onlyUnder(account.OnlyUnder, account.limit(1)).Allows)
		}
	}
	return allowed
}

func (m *member) withinBudgets() Counts {
	allowed := Ceiling(Unbounded, Unbounded)
	for _, account := range m.Accounts {
		allowed.Cap(account.allows())
	}
	for _, route := range m.routes {
		charges, _ := route.charges()
		allowed.Cap(charges.allow())
	}
	return allowed
}

// PlainlyFits reports whether division shows that every run is complete, in the scenario Empty or Now.
func (m *Simulation) PlainlyFits(scenario Scenario) bool {
	if len(m.Jobs) != 1 || len(m.members) != 1 || !m.members[0].isIndependent() || m.HasUnchecked() {
		return false
	}
	return min(m.withinLimits()[scenario], m.members[0].withinBudgets()[scenario]) >= m.members[0].Set.Count
}
