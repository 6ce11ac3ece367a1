package kueue

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/allowance"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// Limit is the number of pods that the queue admits and that then have a node. Kueue itself looks at no node.
func (q *Queues) Limit(placement *fit.Placement) []fit.Verdict {
	request := &placement.Request
	a, doubts := q.admit(request)
	if a == nil {
		return nil
	}
	var verdicts []fit.Verdict
	for _, choices := range a.groups {
		verdicts = append(verdicts, a.quotaOf(choices, request))
	}
	// A flavor with a topology checks the nodes, and an admission check may add some.
	modelled := !slices.ContainsFunc(doubts, func(v fit.Verdict) bool { return v.Unverified })
	switch {
	case len(a.routes) == 1:
	case request.IsOneJob():
		verdicts = append(verdicts, a.asOneJob(placement, modelled)...)
	default:
		verdicts = append(verdicts, a.asSeparateJobs(placement, modelled)...)
	}
	return verdicts
}

// quotaOf is what one resource group admits. Separate jobs spill over into the next flavor; one job takes one.
func (a *admission) quotaOf(choices []choice, request *fit.Request) fit.Verdict {
	raise := func(a allowance.Allowance) string { return "its nominalQuota for " + a.Name }
	best := slices.MaxFunc(choices, func(a, b choice) int { return cmp.Compare(a.room.Ceiling()[fit.Empty], b.room.Ceiling()[fit.Empty]) })
	verdict := best.room.Verdict(fit.StepQueue, "The ClusterQueue "+a.queue.Name, request.MinInstances, raise)
	if len(choices) == 1 {
		return verdict
	}
	most := verdict.Allows[fit.Empty]
	verdict.Allows = &fit.Counts{}
	var each []string
	for _, c := range choices {
		if !request.IsOneJob() {
			verdict.Allows.Add(c.room.Ceiling())
		} else {
			verdict.Allows.Raise(c.room.Ceiling())
		}
		tightest := c.room.Binding(0)[0]
		each = append(each, fmt.Sprintf("%d by %s of %s", tightest.Pods(), wording.Exactly(tightest.Key, max(tightest.Empty, 0)), tightest.Name))
	}
	verdict.Reason = fmt.Sprintf("The ClusterQueue %s admits %s. A job takes all of a resource from one flavor:\n%s",
		a.queue.Name, wording.Counted(verdict.Allows[fit.Empty], "instance"), wording.Indented(each))
	if !request.IsOneJob() && verdict.Allows[fit.Empty] < request.MinInstances {
		verdict.Advice = best.room.Verdict(fit.StepQueue, "", request.MinInstances-verdict.Allows[fit.Empty]+most, raise).Advice
	}
	return verdict
}

// run is some jobs in a row that get the same flavor, or the same route.
type run struct {
	index int
	jobs  int64
}

// runsIn is the order in which one group's flavors fill up.
func (a *admission) runsIn(choices []choice, scenario fit.Scenario) []run {
	var own, borrowed []run
	for i, c := range choices {
		all, first := c.room.Ceiling()[scenario], c.room.Ceiling()[scenario]
		if a.queue.Spec.FlavorFungibility.WhenCanBorrow == "TryNextFlavor" {
			first = c.nominal.Ceiling()[scenario]
		}
		own, borrowed = append(own, run{i, first}), append(borrowed, run{i, all - first})
	}
	return slices.DeleteFunc(append(own, borrowed...), func(r run) bool { return r.jobs == 0 })
}

// jobsByRoute is how the first jobs, up to most, are spread over the routes.
func (a *admission) jobsByRoute(scenario fit.Scenario, most int64) []int64 {
	jobs, groups := make([]int64, len(a.routes)), make([][]run, len(a.groups))
	for g, choices := range a.groups {
		groups[g] = a.runsIn(choices, scenario)
	}
	for most > 0 && !slices.ContainsFunc(groups, func(runs []run) bool { return len(runs) == 0 }) {
		next := run{jobs: most}
		for g, runs := range groups {
			next = run{next.index*len(a.groups[g]) + runs[0].index, min(next.jobs, runs[0].jobs)}
		}
		for g := range groups {
			if groups[g][0].jobs -= next.jobs; groups[g][0].jobs == 0 {
				groups[g] = groups[g][1:]
			}
		}
		jobs[next.index], most = jobs[next.index]+next.jobs, most-next.jobs
	}
	return jobs
}

func (a *admission) asSeparateJobs(placement *fit.Placement, modelled bool) []fit.Verdict {
	wanted, groups := placement.Request.MinInstances, placement.Groups()
	// The pods that have both quota and a node, and whether the first ones submitted are among them.
	both, firstOnes := fit.Verdict{Step: fit.StepQueue, Allows: &fit.Counts{}}, fit.Verdict{Step: fit.StepQueue, Allows: &fit.Counts{}, StatusOnly: true}
	first, admitted := a.jobsByRoute(fit.Empty, wanted), int64(0)
	for _, jobs := range first {
		admitted += jobs
	}
	for i := range both.Allows {
		scenario := fit.Scenario(i)
		both.Allows[i] = fit.Assign(groups, a.jobsByRoute(scenario, fit.Unbounded), scenario)
		if fit.Assign(groups, first, scenario) == admitted {
			firstOnes.Allows[i] = fit.Unbounded
		}
	}
	var each []string
	for i, jobs := range a.jobsByRoute(fit.Empty, fit.Unbounded) {
		held := holds(groups, i)
		if jobs > 0 {
			each = append(each, fmt.Sprintf("the %s has quota for %d, and usable nodes for %d", a.routes[i], jobs, held[fit.EmptyAtMost]))
		}
		if first[i] > held[fit.EmptyAtMost] && firstOnes.Reason == "" {
			firstOnes.Reason = fmt.Sprintf("Kueue fills the flavors of the ClusterQueue %s in order, and looks at no node. It would send %s to the %s, whose usable nodes hold %d, so a job would stay Pending.",
				a.queue.Name, wording.Counted(first[i], "job"), a.routes[i], held[fit.EmptyAtMost])
		}
	}
	both.Reason = fmt.Sprintf("In the ClusterQueue %s, %s have both quota and a node:\n%s", a.queue.Name, wording.Counted(both.Allows[fit.EmptyAtMost], "instance"), wording.Indented(each))
	firstOnes.Reason = cmp.Or(firstOnes.Reason, "Kueue fills the flavors of the ClusterQueue "+a.queue.Name+" in order, and the first ones share too few nodes.")
	both.Advice, firstOnes.Advice = "Match each flavor's quota to its nodes.", "Lower that flavor's quota to what its nodes hold, correct its nodeLabels, or give the spec a node_selector that passes it over."
	both.Redundant = placement.OnNodes[fit.IfHealthy] < wanted || admitted < wanted
	firstOnes.Redundant = placement.OnNodes[fit.IfHealthy] == 0
	verdicts := []fit.Verdict{both}
	if modelled {
		verdicts = append(verdicts, firstOnes)
	}
	if a.asOneJob(placement, false)[0].Allows[fit.ScaledAtMost] < wanted && both.Allows[fit.ScaledAtMost] >= wanted {
		verdicts = append(verdicts, fit.Remark(fit.AsWarning, "%d separate jobs fit only across several flavors of the ClusterQueue %s. One job of %[1]d pods would not: it takes one flavor.", wanted, a.queue.Name))
	}
	return verdicts
}

// holds is what the nodes of one route hold.
func holds(groups []fit.NodeGroup, route int) (counts fit.Counts) {
	for _, group := range groups {
		if group.Alternatives&(1<<route) != 0 {
			counts.Add(&group.Counts)
		}
	}
	return counts
}

// asOneJob keeps the pods in one flavor of each group, and in one domain where there is a topology key.
func (a *admission) asOneJob(placement *fit.Placement, modelled bool) []fit.Verdict {
	wanted := placement.Request.MinInstances
	best := fit.Verdict{Step: fit.StepQueue, Allows: &fit.Counts{}, Redundant: placement.OnNodes[fit.IfHealthy] < wanted}
	var chosen *fit.Verdict
	inDomain := map[bool]string{true: " in one domain"}[placement.Request.TopologyKey != ""]
	chosenBorrows := true
	for i, r := range a.routes {
		held := new(holds(placement.Groups(), i))
		if placement.Request.TopologyKey != "" {
			held = fit.BestOf(placement.Domains(func(group fit.NodeGroup) bool { return group.Alternatives&(1<<i) != 0 }))
		}
		var room, nominal allowance.List
		for g, flavor := range r.flavors {
			c := a.groups[g][slices.IndexFunc(a.groups[g], func(c choice) bool { return c.flavor == flavor })]
			room, nominal = append(room, c.room...), append(nominal, c.nominal...)
		}
		borrows := nominal.Ceiling()[fit.Empty] < wanted && a.queue.Spec.FlavorFungibility.WhenCanBorrow == "TryNextFlavor"
		if room.Ceiling()[fit.Empty] >= wanted && (chosen == nil || chosenBorrows && !borrows) {
			chosenBorrows, chosen = borrows, &fit.Verdict{
				Step: fit.StepQueue, Allows: new(*held), StatusOnly: true, Redundant: best.Redundant,
				Advice: "Lower that flavor's quota to what its nodes hold, or give the spec a node_selector that passes it over.",
				Reason: fmt.Sprintf("Kueue gives the job the first flavor of the ClusterQueue %s that has quota, and looks at no node. That is the %s, whose usable nodes hold %d%s.",
					a.queue.Name, r, held[fit.EmptyAtMost], inDomain),
			}
		}
		held.Cap(room.Ceiling())
		best.Allows.Raise(held)
	}
	best.Reason = fmt.Sprintf("One job takes one flavor of the ClusterQueue %s. The best has both quota and nodes%s for %s.", a.queue.Name, inDomain, wording.Counted(best.Allows[fit.EmptyAtMost], "instance"))
	best.Advice = "Lower min_instances, or raise the quota of a flavor that has the nodes."
	if chosen == nil || !modelled {
		return []fit.Verdict{best}
	}
	return []fit.Verdict{best, *chosen}
}
