package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// admission is one way in which the queues can admit the jobs, or refuse one of them.
type admission struct {
	shares  []share
	refusal reason.Cause
	// order has the jobs whose nodes their queue chooses, in the order in which it does.
	order []int
}

// The most states of the queues that are visited, and the most ways to admit the jobs that are kept.
const (
	mostQueueStates = 20_000
	mostAdmissions  = 32
)

// admitter tries each order in which the queues can take the jobs' units.
type admitter struct {
	*Simulation
	scenario Scenario
	members  [][]*member
	// queued has the jobs that wait in a queue, and unqueued the shares of the rest.
	queued   []int
	unqueued []share

	seen    map[string]bool
	holds   map[flavorOf]bool
	found   []admission
	refusal reason.Cause
}

// queueState is the units that have been admitted so far.
type queueState struct {
	used ledger
	// left is by job, and routed has the pods of each member on each of its routes.
	left   []int64
	routed map[*member][]int64
}

func (s queueState) clone() queueState {
	routed := make(map[*member][]int64, len(s.routed))
	for each, counts := range s.routed {
		routed[each] = slices.Clone(counts)
	}
	return queueState{maps.Clone(s.used), slices.Clone(s.left), routed}
}

// admissions lists the different outcomes of every order, and reports whether it has them all.
func (m *Simulation) admissions(scenario Scenario) (all []admission, isAll bool) {
	a := &admitter{
		Simulation: m,
		scenario:   scenario,
		members:    m.byJob(),

		seen:  map[string]bool{},
		holds: map[flavorOf]bool{},
	}
	state := queueState{used: ledger{}, left: make([]int64, len(m.Jobs)), routed: map[*member][]int64{}}
	a.unqueued = m.unqueuedShares(func(each *member) {
		if state.left[each.job] == 0 {
			a.queued = append(a.queued, each.job)
			state.left[each.job] = max(m.Jobs[each.job].Units, 1)
		}
		state.routed[each] = make([]int64, len(each.routes))
	})
	if first, isOnlyWay := a.admitInOrder(state.clone()); isOnlyWay {
		return []admission{first}, true
	} else if first.refusal == nil {
		a.found = append(a.found, first)
	}
	a.visit(state)
	if a.refusal != nil {
		a.found = append(a.found, admission{refusal: a.refusal})
	}
	return a.found, len(a.seen) < mostQueueStates && len(a.found) < mostAdmissions
}

// admitInOrder admits the jobs one after another. No other order differs if each gets its first choice, or none has a choice.
func (a *admitter) admitInOrder(state queueState) (_ admission, isOnlyWay bool) {
	hasChoice := slices.ContainsFunc(a.Simulation.members, func(each *member) bool { return each.HasChoiceOfFlavors() })
	allTookFirst := true
	for _, j := range a.queued {
		for state.left[j] > 0 {
			refusal, tookFirst := a.admit(state, j)
			if refusal != nil {
				return admission{refusal: refusal}, !hasChoice || len(a.queued) == 1
			}
			allTookFirst = allTookFirst && tookFirst
		}
	}
	return a.admissionOf(state), allTookFirst || len(a.queued) == 1
}

func (a *admitter) visit(state queueState) {
	isDone := true
	for _, j := range a.queued {
		if state.left[j] == 0 || len(a.seen) >= mostQueueStates || len(a.found) >= mostAdmissions {
			isDone = isDone && state.left[j] == 0
			continue
		}
		isDone = false
		next := state.clone()
		// Quota only shrinks, so a unit that is refused now is refused in every order that starts this way.
		if refusal, _ := a.admit(next, j); refusal != nil {
			a.refusal = cmp.Or(a.refusal, refusal)
			return
		}
		var key []byte
		for _, each := range a.Simulation.members {
			key = fmt.Append(key, next.routed[each])
		}
		if !a.seen[string(key)] {
			a.seen[string(key)] = true
			a.visit(next)
		}
	}
	if isDone {
		a.found = append(a.found, a.admissionOf(state))
	}
}

func (a *admitter) admissionOf(state queueState) admission {
	shares := slices.Clone(a.unqueued)
	for _, each := range a.Simulation.members {
		for route, count := range state.routed[each] {
			if count > 0 {
				shares = append(shares, each.onRoute(route, count))
			}
		}
	}
	return admission{shares: shares}
}

// admit gives each pod set of one unit of a job its flavors, in order. No choice is undone.
func (a *admitter) admit(state queueState, j int) (refusal reason.Cause, tookFirst bool) {
	state.left[j]--
	tookFirst = true
	for _, each := range a.members[j] {
		if each.Queue == nil {
			continue
		}
		pods, route := each.Set.Count/max(a.Jobs[j].Units, 1), 0
		charged := cmp.Or(each.Set.QueuedCount, pods)
		for _, group := range each.Queue.Groups {
			choice, isFirst := a.choose(state.used, each, group, charged)
			if choice < 0 {
				return a.refuse(state, j, each, group, charged), false
			}
			for _, charge := range slices.Concat(group[choice].Charges, group[choice].OwnCharges) {
				state.used.charge(charge.Budget, spec.Times(charge.Amount, charged), a.scenario)
			}
			route, tookFirst = route*len(group)+choice, tookFirst && isFirst
		}
		state.routed[each][route] += pods
	}
	return nil, tookFirst
}

// shortOf is the first charge whose budget lacks room for so many pods, or negative.
func (a *admitter) shortOf(used ledger, charges Charges, pods int64) int {
	return slices.IndexFunc(charges, func(charge Charge) bool {
		return used.left(charge.Budget, a.scenario) < spec.Times(charge.Amount, pods)
	})
}

// choose is negative where no flavor has quota. isFirst is set where the choice would be the same with less in use.
func (a *admitter) choose(used ledger, each *member, group []Flavor, pods int64) (choice int, isFirst bool) {
	choice, queue := -1, each.Queue
	for i, flavor := range group {
		if a.shortOf(used, flavor.Charges, pods) >= 0 {
			continue
		}
		if (!queue.OwnQuotaFirst || a.shortOf(used, flavor.OwnCharges, pods) < 0) && a.mayHold(each, i) {
			return i, i == 0
		}
		if choice < 0 {
			choice = i
		}
	}
	return choice, len(group) == 1
}

// mayHold is false where a flavor's topology does not hold the pods even on their own. Kueue then tries the next.
func (a *admitter) mayHold(each *member, flavor int) bool {
	if len(each.Queue.Groups) > 1 || len(each.routes) == 1 || each.routes[flavor].levels() == nil {
		return true
	}
	key := flavorOf{each, flavor}
	if _, known := a.holds[key]; !known {
		alone := each.onRoute(flavor, each.Set.Count/max(a.Jobs[each.job].Units, 1))
		_, refusal := a.Cluster.newLayout([]share{alone}, a.scenario, nil).assignUnit([]int{0}, 1)
		a.holds[key] = refusal == nil
	}
	return a.holds[key]
}

type flavorOf struct {
	*member
	flavor int
}

// refuse says, of each flavor, what the jobs so far and the rest of this one ask of its tightest budget.
func (a *admitter) refuse(state queueState, j int, each *member, group []Flavor, pods int64) reason.Cause {
	var jobs []string
	for _, other := range a.queued {
		if other == j || state.left[other] < max(a.Jobs[other].Units, 1) {
			jobs = append(jobs, a.Jobs[other].Workload)
		}
	}
	var causes reason.Several
	for _, flavor := range group {
		charge := flavor.Charges[a.shortOf(state.used, flavor.Charges, pods)]
		after := maps.Clone(state.used)
		if len(group) == 1 {
			pods *= state.left[j] + 1
		}
		after.charge(charge.Budget, spec.Times(charge.Amount, pods), a.scenario)
		causes = append(causes, overBudget(Account{Object: each.Queue.Object}, charge, after, a.scenario, jobs))
	}
	return causes
}

func (m *member) onRoute(route int, count int64) share {
	return share{member: m, filters: m.on.alternatives[route], count: count, levels: m.routes[route].levels()}
}
