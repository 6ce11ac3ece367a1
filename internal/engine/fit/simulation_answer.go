package fit

import (
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// Answer is whether the jobs of a simulation run.
type Answer struct {
	Status Status
	// Placement is a run that places everything, or nil where none was found.
	Placement []Placed
	// DeadEnd is a run that does not, where one of each kind was found.
	DeadEnd []Placed
	// NewNodes is by pool.
	NewNodes map[string]int64
	// Causes are about the jobs together. What is found of one pod or one job stays on that.
	Causes []reason.Cause
	// Stuck is the end of a dead end, or of a run where none is complete. It is nil where the pods get to no node.
	Stuck *Stuck
}

// Verdict is the status in the scenario Empty, for a spec as for a job. It has no placement where division gives it.
func (m *Simulation) Verdict() Answer {
	if status, isDecided := m.byDivision(); isDecided {
		return Answer{Status: status}
	}
	return m.Answer(Empty)
}

// Answer is for the scenario Empty or Now. It tries the nodes that will be there, then those that pools can add,
// then what could not be checked, and last a repair. The first that has a complete run gives the status.
func (m *Simulation) Answer(scenario Scenario) Answer {
	found := m.attempt(scenario, nil, alsoDeadEnd)
	switch found.complete {
	case search.Exists:
		return m.answerPlaced(found)
	case search.Unknown:
		return found.outOfSteps()
	}
	scaled, atMost := scenario.withNewNodes()
	most := m.mostNewNodes()
	if grown, added := m.grow(scaled, most); grown != nil {
		return m.answerGrown(grown, added, most)
	}
	if most != nil || m.coming != nil || m.HasUnverifiedNodes() || found.failedUnchecked {
		if most == nil && scenario == Empty {
			atMost = EmptyAtMost
		}
		found = m.attempt(atMost, most, onlyComplete)
		// Nodes that are only totals can hold anything that the totals do.
		if found.complete != search.None || m.mayFitUnlisted() {
			return m.answerAtMost(found)
		}
	}
	return m.answerUnplaced(found, most)
}

// answerPlaced is for an attempt that has a complete run.
func (m *Simulation) answerPlaced(found *attempt) Answer {
	switch {
	case found.deadEnd == search.None && m.needsComingNodes(found):
		return found.declared(nil)
	case found.deadEnd == search.None:
		return found.answer(Fits)
	case m.autoscalerEndsDeadEnds(found.scenario):
		return found.declared(nil)
	case found.deadEnd == search.Unknown:
		return found.outOfSteps()
	}
	answer := found.answer(OrderDependent)
	if m.HasUnverifiedNodes() {
		answer.Status = Unverified // The nodes that were left out may hold the pod that is stuck.
	}
	causes, stuck := found.explainDeadEnd()
	answer.Causes, answer.Stuck = append(causes, answer.Causes...), stuck
	answer.DeadEnd = found.failed.placement(m)
	return answer
}

// answerGrown is for a run that is complete with new nodes. A pod that is stuck gets one more, unless the pools are at their limits.
func (m *Simulation) answerGrown(grown *attempt, added map[string]int64, most Nodes) Answer {
	if nodes := grown.newNodes[len(m.coming):]; !m.canGrowPast(nodes, most) {
		if found := m.attempt(grown.scenario, nodes, alsoDeadEnd); found.complete == search.Exists && found.deadEnd != search.None {
			return m.answerPlaced(found)
		}
	}
	return grown.declared(added)
}

// needsComingNodes reports whether every run is complete only with the nodes that a change adds.
func (m *Simulation) needsComingNodes(found *attempt) bool {
	if m.coming == nil {
		return false
	}
	existing := *m
	existing.coming = nil
	without := existing.attempt(found.scenario, nil, alsoDeadEnd)
	if without.complete == search.Exists && without.deadEnd == search.None {
		found.placed = without.placed
		return false
	}
	return true
}

// autoscalerEndsDeadEnds is for pods that are made again. One that is stuck gets a new node, so that a drain need not fail on it.
func (m *Simulation) autoscalerEndsDeadEnds(scenario Scenario) bool {
	if !slices.ContainsFunc(m.members, func(each *member) bool { return each.Set.IsMadeAgain }) {
		return false
	}
	most := m.affordableNewNodes()
	scaled, _ := scenario.withNewNodes()
	return most != nil && m.attempt(scaled, most, alsoDeadEnd).deadEnd == search.None
}

// answerAtMost is for pods that may fit, if all that could not be checked is in their favour.
func (m *Simulation) answerAtMost(found *attempt) Answer {
	answer := found.answer(Unverified)
	answer.Placement = nil
	if found.complete == search.Unknown && found.unchecked == nil {
		answer.Causes = []reason.Cause{reason.OutOfSteps{}}
	}
	return answer
}

// answerUnplaced is for an attempt that has no complete run.
func (m *Simulation) answerUnplaced(found *attempt, newNodes Nodes) Answer {
	answer := Answer{Status: NoFit}
	answer.Causes, answer.Stuck = found.explainFailure()
	if !m.needsRepair() {
		return answer
	}
	if found.scenario.onNodes() == Now {
		if m.Answer(Empty).Status == Degraded {
			return Answer{Status: Degraded}
		}
		return answer
	}
	switch m.attempt(IfHealthy, newNodes, onlyComplete).complete {
	case search.Exists:
		return Answer{Status: Degraded}
	case search.Unknown:
		return Answer{Status: Unverified, Causes: []reason.Cause{reason.OutOfSteps{}}}
	}
	return answer
}

// answer has the attempt's placement and a status, which is Unverified where a part could not be checked.
func (a *attempt) answer(status Status) Answer {
	if a.unchecked != nil || a.HasUnchecked() {
		status = Unverified
	}
	return Answer{Status: status, Placement: a.placed.placement(a.Simulation), Causes: a.unchecked}
}

func (a *attempt) declared(added map[string]int64) Answer {
	answer := a.answer(Declared)
	answer.NewNodes = added
	byTitle := map[string]int64{}
	for _, node := range a.newNodes[len(a.coming):] {
		byTitle[a.Cluster.Nodes[node].Title()]++
	}
	if added == nil {
		clear(byTitle)
	}
	answer.Causes = slices.Insert(answer.Causes, 0, reason.Cause(reason.NewNodes{ByPool: byTitle, IsPlanned: a.coming != nil}))
	return answer
}

func (a *attempt) outOfSteps() Answer {
	answer := a.answer(Unverified)
	if answer.Causes == nil {
		answer.Causes = []reason.Cause{reason.OutOfSteps{FoundPlacement: a.complete == search.Exists}}
	}
	return answer
}

// HasUnchecked reports whether a part of some job or pod could not be checked.
func (m *Simulation) HasUnchecked() bool {
	return slices.ContainsFunc(m.members, func(each *member) bool { return each.Unchecked != nil || each.on.Misleading }) ||
		slices.ContainsFunc(m.Jobs, func(job *Job) bool { return job.Unchecked != nil })
}

// HasUnverifiedNodes reports whether a pod may fit on nodes that could not be fully checked.
func (m *Simulation) HasUnverifiedNodes() bool {
	return m.Cluster.Unlisted.Nodes > 0 || slices.ContainsFunc(m.members, func(each *member) bool {
		return each.on.OnNodes()[Scaled] < each.on.OnNodes()[ScaledAtMost]
	})
}

func (m *Simulation) mayFitUnlisted() bool {
	return m.Cluster.Unlisted.Nodes > 0 && !slices.ContainsFunc(m.members, func(each *member) bool {
		return each.on.OnNodes()[ScaledAtMost] < each.Set.Count
	})
}

// needsRepair reports whether anything would change were every node healthy and every queue open.
func (m *Simulation) needsRepair() bool {
	return slices.ContainsFunc(m.members, func(each *member) bool {
		return each.on.OnNodes()[IfHealthy] > each.on.OnNodes()[ScaledAtMost] || slices.ContainsFunc(each.Limits, Limit.IsHold)
	}) || slices.ContainsFunc(m.Cluster.Nodes, func(node Node) bool {
		return slices.ContainsFunc(node.ReportedCards(), func(card Card) bool {
			return card.Supply.Allocatable < card.Supply.Capacity
		})
	})
}
