package fit

import (
	"cmp"
	"fmt"
	"maps"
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

// Placed is some pods of one set on one node.
type Placed struct {
	Workload string
	Set      *PodSet
	Node     string
	Count    int64
}

// Answer is for the cluster with no jobs running, or beside those that run now.
func (m *Simulation) Answer(now bool) Answer {
	sure, atMost, scaled := Empty, EmptyAtMost, Scaled
	if now {
		sure, atMost, scaled = Now, NowAtMost, Now
	}
	found := m.attempt(sure, nil, true)
	answer := Answer{Placement: found.placed.placement(m)}
	switch {
	case found.complete == search.Exists && found.deadEnd == search.None:
		return m.doubted(answer, Fits, found)
	case found.complete == search.Exists && found.deadEnd == search.Exists:
		answer.Causes, answer.Stuck = found.explainDeadEnd()
		answer.DeadEnd = found.failed.placement(m)
		if m.hasUnverifiedNodes() {
			return m.doubted(answer, Unverified, found)
		}
		return m.doubted(answer, OrderDependent, found)
	case found.complete != search.None:
		if found.unsure == nil {
			answer.Causes = []reason.Cause{reason.OutOfSteps{FoundPlacement: found.complete == search.Exists}}
		}
		return m.doubted(answer, Unverified, found)
	}

	most := m.mostNewNodes()
	if grown, added := m.grow(scaled, most); grown != nil {
		answer = Answer{Placement: grown.placed.placement(m), NewNodes: added, Causes: []reason.Cause{reason.NewNodes{ByPool: added}}}
		return m.doubted(answer, Declared, grown)
	}
	if most != nil || m.hasUnverifiedNodes() || found.isUnsure {
		if most != nil && !now {
			atMost = ScaledAtMost
		}
		// Nodes that are only totals can hold anything that the totals do.
		found = m.attempt(atMost, most, false)
		if found.complete != search.None || m.mayFitUnlisted() {
			if !m.hasUnverifiedNodes() && len(found.unsure) == 0 {
				answer.Causes = []reason.Cause{reason.OutOfSteps{}}
			}
			return m.doubted(answer, Unverified, found)
		}
	}
	answer.Status = NoFit
	answer.Causes, answer.Stuck = found.explainFailure()
	if !now && m.needsRepair() {
		switch m.attempt(IfHealthy, most, false).complete {
		case search.Exists:
			answer = Answer{Status: Degraded}
		case search.Unknown:
			answer = Answer{Status: Unverified, Causes: []reason.Cause{reason.OutOfSteps{}}}
		}
	} else if now && m.needsRepair() && m.Answer(false).Status == Degraded {
		answer = Answer{Status: Degraded}
	}
	return answer
}

// Completes reports whether some run places every pod, with no jobs running and with the nodes that pools can add.
func (m *Simulation) Completes() search.Proof {
	return m.attempt(ScaledAtMost, m.mostNewNodes(), false).complete
}

// doubted gives an answer its status, or Unverified where a part could not be checked.
func (m *Simulation) doubted(answer Answer, status Status, found *attempt) Answer {
	answer.Status = status
	answer.Causes = append(answer.Causes, found.unsure...)
	if found.unsure != nil ||
		slices.ContainsFunc(m.members, func(each *member) bool { return each.Unchecked != nil || each.on.Misleading }) ||
		slices.ContainsFunc(m.Jobs, func(job *Job) bool { return job.Unchecked != nil }) {
		answer.Status = Unverified
	}
	return answer
}

func (m *Simulation) hasUnverifiedNodes() bool {
	return m.Cluster.Unlisted.Nodes > 0 || slices.ContainsFunc(m.members, func(each *member) bool {
		return each.on.OnNodes[Scaled] < each.on.OnNodes[ScaledAtMost]
	})
}

func (m *Simulation) mayFitUnlisted() bool {
	return m.Cluster.Unlisted.Nodes > 0 && !slices.ContainsFunc(m.members, func(each *member) bool {
		return each.on.OnNodes[ScaledAtMost] < each.Set.Count
	})
}

// needsRepair reports whether anything would change were every node healthy and every queue open.
func (m *Simulation) needsRepair() bool {
	return slices.ContainsFunc(m.members, func(each *member) bool {
		return each.on.OnNodes[IfHealthy] > each.on.OnNodes[ScaledAtMost] || slices.ContainsFunc(each.Limits, Limit.IsHold)
	}) || slices.ContainsFunc(m.Cluster.Nodes, func(node Node) bool {
		return slices.ContainsFunc(node.ReportedCards(), func(card Card) bool {
			return card.Supply.Allocatable < card.Supply.Capacity
		})
	})
}

// attempt is what the runs of one scenario come to.
type attempt struct {
	complete, deadEnd search.Proof
	// placed is the complete run, and failed is one that is not, or the cause that leaves the pods no run at all.
	placed, failed *trial
	// unsure are the doubts that come of the pods together. isUnsure is set where such a doubt made this scenario fail.
	unsure   []reason.Cause
	isUnsure bool
}

// trial is one way to admit the jobs, with one phase of each running.
type trial struct {
	// refusal is set where a budget leaves the pods no run. isRefused is also set where the cause is on a pod or a job.
	refusal   reason.Cause
	isRefused bool
	layout    *layout
	moves     []search.Move
	// isDeadEnd is set where moves are one, and other runs are complete.
	isDeadEnd bool
}

// attempt needs, of every phase, some way to admit the jobs that has a complete run. For no dead end, it needs that of every way.
func (m *Simulation) attempt(scenario Scenario, newNodes Nodes, seeksDeadEnd bool) *attempt {
	found := &attempt{complete: search.None, deadEnd: search.None}
	phases, isWhole := m.phases()
	admissions, isAll := m.inEachOrder(m.admissions(scenario))
	if !isWhole || !isAll {
		found.deadEnd = search.Unknown
	}
	if !isAll {
		found.complete = search.Unknown
	}
	steps := m.Steps / int64(max(len(admissions)*len(phases), 1))
	for _, admitted := range admissions {
		complete := search.Exists
		var first *trial
		for _, phase := range phases {
			t, proof := m.try(admitted, phase, scenario, newNodes, steps, found)
			first = cmp.Or(first, t)
			if proof != search.Exists {
				complete = proof
				found.fail(t, proof)
				break
			}
			if seeksDeadEnd && found.deadEnd != search.Exists {
				found.seekDeadEnd(t.layout, steps)
			}
		}
		if complete == search.Exists && !isWhole {
			complete = search.Unknown
		}
		if complete == search.Exists && found.placed == nil {
			found.complete, found.placed = search.Exists, first
		} else if complete == search.Unknown && found.complete == search.None {
			found.complete = search.Unknown
		}
	}
	return found
}

func (a *attempt) fail(t *trial, proof search.Proof) {
	if proof == search.None && a.deadEnd != search.Exists {
		a.deadEnd, a.failed = search.Exists, t
	} else if a.deadEnd == search.None {
		a.deadEnd = search.Unknown
	}
}

func (a *attempt) seekDeadEnd(l *layout, steps int64) {
	switch run := search.FindDeadEnd(&l.Problem, steps); run.Proof {
	case search.Exists:
		a.deadEnd = search.Exists
		a.failed = &trial{layout: l, moves: run.Moves, isDeadEnd: true}
	case search.Unknown:
		a.deadEnd = search.Unknown
	}
}

func (m *Simulation) try(
	admitted admission,
	phase map[*member]bool,
	scenario Scenario,
	newNodes Nodes,
	steps int64,
	found *attempt,
) (*trial, search.Proof) {
	if admitted.refusal != nil {
		return &trial{refusal: admitted.refusal, isRefused: true}, search.None
	}
	shares := slices.DeleteFunc(slices.Clone(admitted.shares), func(s share) bool { return !phase[s.member] || s.count == 0 })
	if t := m.charge(shares, scenario, found); t != nil {
		return t, search.None
	}
	l := m.Cluster.newLayout(shares, scenario, newNodes)
	found.unsure = append(found.unsure, l.unchecked...)
	if admitted.order != nil {
		return m.tryAssigned(l, admitted.order, steps, found)
	}
	run := search.FindComplete(&l.Problem, steps)
	return &trial{layout: l, moves: run.Moves}, run.Proof
}

// mostPhases bounds the ways to take one phase of each job.
const mostPhases = 32

// phases has the one with most pods first. It reports whether it has them all.
func (m *Simulation) phases() (all []map[*member]bool, isWhole bool) {
	all, isWhole = []map[*member]bool{{}}, true
	for j, members := range m.byJob() {
		var longer []map[*member]bool
		own := m.Jobs[j].phases()
		for _, earlier := range all {
			for _, phase := range own {
				next := earlier
				if len(own) > 1 {
					next = maps.Clone(earlier)
				}
				for _, i := range phase {
					next[members[i]] = true
				}
				longer = append(longer, next)
			}
		}
		all = longer[:min(len(longer), mostPhases)]
		isWhole = isWhole && len(longer) <= mostPhases
	}
	pods := func(phase map[*member]bool) (count int64) {
		for each := range phase {
			count += each.Set.Count
		}
		return count
	}
	slices.SortStableFunc(all, func(a, b map[*member]bool) int { return cmp.Compare(pods(b), pods(a)) })
	return all, isWhole
}

// placement deals the pods of each of the problem's sets out to its shares.
func (t *trial) placement(m *Simulation) []Placed {
	if t == nil || t.layout == nil {
		return nil
	}
	l, placed := t.layout, []Placed{}
	type place struct {
		set  *PodSet
		node int
	}
	index := map[place]int{}
	dealt := make([]int64, len(l.Sets))
	inTurn := make([]int, len(l.Sets))
	for _, move := range t.moves {
		if dealt[move.Set] == l.shares[move.Set][inTurn[move.Set]].count {
			dealt[move.Set], inTurn[move.Set] = 0, inTurn[move.Set]+1
		}
		dealt[move.Set]++
		s := l.shares[move.Set][inTurn[move.Set]]
		key := place{s.Set, move.Node}
		// Where the order matters, the list keeps it.
		if i, known := index[key]; !known || len(l.Counters) > 0 && i < len(placed)-1 {
			index[key] = len(placed)
			placed = append(placed, Placed{Workload: m.Jobs[s.job].Workload, Set: s.Set, Node: l.nodeName(move.Node)})
		}
		placed[index[key]].Count++
	}
	return placed
}

// nodeName numbers the new nodes of a pool.
func (l *layout) nodeName(i int) string {
	node := &l.cluster.Nodes[l.nodes[i]]
	if node.Pool == nil {
		return node.Name
	}
	return fmt.Sprintf("%s (new node %d)", node.Name, i+1-slices.Index(l.nodes, l.nodes[i]))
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
	switch t := a.failed; {
	case t.refusal != nil:
		return []reason.Cause{t.refusal}, nil
	case t.isRefused:
		return nil, nil
	}
	l := a.failed.layout
	if short := l.shortSum(); short != nil {
		return []reason.Cause{short}, nil
	}
	return nil, l.stuckAfter(search.Pack(&l.Problem))
}
