package fit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// attempt is what the runs of one scenario come to, on one set of nodes.
//
// The queues may admit the jobs in several ways, and a job may run in several phases. Some run is complete if there is
// one way whose every phase has a complete run. No run is a dead end if every phase of every way has none.
type attempt struct {
	*Simulation
	scenario Scenario
	newNodes Nodes
	// stepsEach is the budget of each way and phase.
	stepsEach int64

	complete, deadEnd search.Proof
	// placed is the complete run, and failed is one that is not, or the cause that leaves the pods no run at all.
	placed, failed *trial
	// unchecked is what could not be checked of the pods together. failedUnchecked is set where such a part made the attempt fail.
	unchecked       []reason.Cause
	failedUnchecked bool
}

// trial is one way to admit the jobs, with one phase of each running.
type trial struct {
	proof search.Proof
	// layout is nil where a step before the nodes refuses. refusal is then its cause, unless that is on a pod or a job.
	layout  *layout
	refusal reason.Cause
	moves   []search.Move
	// isDeadEnd is set where moves are one, and other runs are complete.
	isDeadEnd bool
}

func refused(cause reason.Cause) *trial { return &trial{proof: search.None, refusal: cause} }

// What an attempt looks for.
const (
	onlyComplete = false
	alsoDeadEnd  = true
)

func (m *Simulation) attempt(scenario Scenario, newNodes Nodes, seeksDeadEnd bool) *attempt {
	a := &attempt{
		Simulation: m,
		scenario:   scenario,
		newNodes:   slices.Concat(m.coming, newNodes),
		complete:   search.None,
		deadEnd:    search.None,
	}
	phases, hasAllPhases := m.phases()
	admissions, hasAllWays := m.inEachOrder(m.admissions(scenario))
	a.stepsEach = m.Steps / int64(max(len(admissions)*len(phases), 1))
	if !hasAllWays {
		a.complete = search.Unknown
	}
	if !hasAllPhases || !hasAllWays {
		a.deadEnd = search.Unknown
	}
	for _, admitted := range admissions {
		first, proof := a.tryPhases(admitted, phases, seeksDeadEnd)
		switch {
		case a.placed != nil || proof == search.None:
		case proof == search.Exists && hasAllPhases:
			a.complete, a.placed = search.Exists, first
		default:
			a.complete = search.Unknown
		}
	}
	return a
}

// tryPhases stops at the first that has no complete run.
func (a *attempt) tryPhases(admitted admission, phases []phase, seeksDeadEnd bool) (first *trial, proof search.Proof) {
	for _, running := range phases {
		t := a.try(admitted, running)
		if t.proof != search.Exists {
			a.recordFailure(t.proof == search.None, t)
			return nil, t.proof
		}
		first = cmp.Or(first, t)
		if !seeksDeadEnd || a.deadEnd == search.Exists {
			continue
		}
		if run := search.FindDeadEnd(&t.layout.Problem, a.stepsEach); run.Proof != search.None {
			a.recordFailure(run.Proof == search.Exists, &trial{layout: t.layout, moves: run.Moves, isDeadEnd: true})
		}
	}
	return first, search.Exists
}

// recordFailure keeps the first that is proven.
func (a *attempt) recordFailure(isProven bool, t *trial) {
	switch {
	case a.deadEnd == search.Exists:
	case isProven:
		a.deadEnd, a.failed = search.Exists, t
	default:
		a.deadEnd = search.Unknown
	}
}

func (a *attempt) try(admitted admission, running phase) *trial {
	shares := admitted.sharesIn(running)
	if admitted.refusal != nil {
		return refused(admitted.refusal)
	}
	if slices.ContainsFunc(a.Jobs, func(job *Job) bool { return job.isRefused(a.scenario) }) ||
		slices.ContainsFunc(shares, func(s share) bool { return s.isRefused(a.scenario) }) {
		return refused(nil)
	}
	for short := range a.overdrafts(shares, a.scenario) {
		if short.unchecked == nil || a.scenario.isSure() {
			a.failedUnchecked = short.unchecked != nil
			return refused(short.cause)
		}
		a.unchecked = append(a.unchecked, short.unchecked)
	}
	l := a.Cluster.newLayout(shares, a.scenario, a.newNodes)
	a.unchecked = append(a.unchecked, l.unchecked...)
	if admitted.order != nil {
		return a.tryAssigned(l, admitted.order)
	}
	run := search.FindComplete(&l.Problem, a.stepsEach)
	return &trial{proof: run.Proof, layout: l, moves: run.Moves}
}

// phase is the pod sets that run at one time.
type phase map[*member]bool

func (a admission) sharesIn(running phase) []share {
	return slices.DeleteFunc(slices.Clone(a.shares), func(s share) bool { return !running[s.member] || s.count == 0 })
}

// mostPhases bounds the ways to take one phase of each job.
const mostPhases = 32

// phases has the one with most pods first. It reports whether it has them all.
func (m *Simulation) phases() (all []phase, isWhole bool) {
	all, isWhole = []phase{{}}, true
	for j, members := range m.byJob() {
		var longer []phase
		own := m.Jobs[j].phases()
		for _, earlier := range all {
			for _, indexes := range own {
				next := earlier
				if len(own) > 1 {
					next = maps.Clone(earlier)
				}
				for _, i := range indexes {
					next[members[i]] = true
				}
				longer = append(longer, next)
			}
		}
		all = longer[:min(len(longer), mostPhases)]
		isWhole = isWhole && len(longer) <= mostPhases
	}
	pods := func(running phase) (count int64) {
		for each := range running {
			count += each.Set.Count
		}
		return count
	}
	slices.SortStableFunc(all, func(a, b phase) int { return cmp.Compare(pods(b), pods(a)) })
	return all, isWhole
}

func (a *attempt) explainDeadEnd() ([]reason.Cause, *Stuck) {
	if a.failed.isDeadEnd {
		return nil, a.failed.layout.stuckAfter(a.failed.moves)
	}
	causes, stuck := a.explainFailure()
	if stuck != nil {
		causes = append(causes, reason.NoRun{Stuck: stuck.Stuck})
	}
	return []reason.Cause{reason.DependsOnAdmission{Cause: reason.Several(causes)}}, nil
}

// explainFailure gives the shortest cause that it has: a budget, a sum, or else where a greedy run ends.
func (a *attempt) explainFailure() ([]reason.Cause, *Stuck) {
	l := a.failed.layout
	switch {
	case a.failed.refusal != nil:
		return []reason.Cause{a.failed.refusal}, nil
	case l == nil:
		return nil, nil
	}
	if short := l.shortSum(); short != nil {
		return []reason.Cause{short}, nil
	}
	return nil, l.stuckAfter(search.Pack(&l.Problem))
}
