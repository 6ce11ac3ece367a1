package fit

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// queueLimits is the pods that the queue admits and that then have a node.
func (r *Result) queueLimits() (limits []Limit) {
	if r.Pod.Queue == nil {
		return nil
	}
	for _, group := range r.Pod.Queue.Groups {
		limits = append(limits, r.quotaOf(group))
	}
	switch {
	case !r.Pod.HasChoiceOfFlavors():
		return limits
	case r.Pod.Set.IsOneJob:
		return append(limits, r.asOneJob()...)
	}
	return append(limits, r.asSeparateJobs()...)
}

// quotaOf is what one group admits. Separate jobs spill over into the next flavor; one job takes one.
func (r *Result) quotaOf(group []Flavor) Limit {
	accountOf := func(flavor Flavor) Account {
		return Account{Step: StepQueue, Object: r.Pod.Queue.Object, Charges: flavor.Charges}
	}
	best := slices.MaxFunc(group, func(a, b Flavor) int {
		return cmp.Compare(a.Charges.allow()[Empty], b.Charges.allow()[Empty])
	})
	limit := accountOf(best).limit(r.Wanted)
	if len(group) == 1 {
		return limit
	}
	var cause reason.FlavorQuotas
	var together Counts
	for _, flavor := range group {
		if r.Pod.Set.IsOneJob {
			together.Raise(flavor.Charges.allow())
		} else {
			together.Add(flavor.Charges.allow())
		}
		cause.Flavors = append(cause.Flavors, accountOf(flavor).allowance(0))
	}
	cause.Admitted, cause.Best = together[Empty], accountOf(best).allowance(r.Wanted-together[Empty]+limit.Allows[Empty])
	limit.Allows, limit.Counts, limit.Cause = together, together, cause
	return limit
}

// stretch is some jobs in a row that get the same flavor, or the same route.
type stretch struct {
	index int
	jobs  int64
}

// fillOrder is the order in which one group's flavors fill up.
func (q *Queue) fillOrder(group []Flavor, scenario Scenario) []stretch {
	var own, borrowed []stretch
	for i, flavor := range group {
		all := flavor.Charges.allow()[scenario]
		first := all
		if q.OwnQuotaFirst {
			first = min(all, flavor.OwnCharges.allow()[scenario])
		}
		own = append(own, stretch{i, first})
		borrowed = append(borrowed, stretch{i, all - first})
	}
	return slices.DeleteFunc(append(own, borrowed...), func(s stretch) bool { return s.jobs == 0 })
}

// jobsByRoute is how the first jobs of one pod each, up to most, are spread over the routes.
func (p *Pod) jobsByRoute(scenario Scenario, most int64) (jobs []int64, total int64) {
	jobs = make([]int64, len(p.routes))
	groups := make([][]stretch, len(p.Queue.Groups))
	for g, group := range p.Queue.Groups {
		groups[g] = p.Queue.fillOrder(group, scenario)
	}
	for total < most && !slices.ContainsFunc(groups, func(left []stretch) bool { return len(left) == 0 }) {
		next := stretch{jobs: most - total}
		for g, left := range groups {
			next = stretch{next.index*len(p.Queue.Groups[g]) + left[0].index, min(next.jobs, left[0].jobs)}
		}
		for g := range groups {
			groups[g][0].jobs -= next.jobs
			if groups[g][0].jobs == 0 {
				groups[g] = groups[g][1:]
			}
		}
		jobs[next.index] += next.jobs
		total += next.jobs
	}
	return jobs, total
}

// asSeparateJobs has the limits on jobs of one pod each, which spill from one flavor into the next.
func (r *Result) asSeparateJobs() []Limit {
	pod := r.Pod
	first, admitted := pod.jobsByRoute(Empty, r.Wanted)
	both := r.quotaAndNodes()
	if r.OnNodes()[IfHealthy] < r.Wanted || admitted < r.Wanted {
		both.Cause = nil // The nodes, or the quota, are too few on their own.
	}
	if r.asOneJob()[0].Allows[ScaledAtMost] < r.Wanted && both.Allows[ScaledAtMost] >= r.Wanted {
		pod.Note(AsWarning, reason.OnlyAcrossFlavors{Object: pod.Queue.Object, Jobs: r.Wanted})
	}
	if pod.Queue.MindsNodes {
		return []Limit{both}
	}
	return []Limit{both, r.firstOnesHaveNodes(first, admitted)}
}

// placedIn counts on the worst choice of nodes in a scenario that is sure, and on the best in one that is an upper bound.
func (r *Result) placedIn(scenario Scenario, jobsByRoute []int64) int64 {
	if scenario.isSure() {
		return atWorst(r.nodeGroups(), jobsByRoute, scenario)
	}
	return atBest(r.nodeGroups(), jobsByRoute, scenario)
}

// quotaAndNodes is the pods that have both, when the queue admits all that it can.
func (r *Result) quotaAndNodes() Limit {
	limit := Limit{Step: StepQueue}
	for scenario := range scenarios {
		jobs, _ := r.Pod.jobsByRoute(scenario, Unbounded)
		limit.Allows[scenario] = r.placedIn(scenario, jobs)
		limit.Counts[scenario] = atWorst(r.nodeGroups(), jobs, scenario)
	}
	cause := reason.QuotaAndNodes{Object: r.Pod.Queue.Object, Sure: limit.Counts[EmptyAtMost], Most: limit.Allows[EmptyAtMost]}
	jobs, _ := r.Pod.jobsByRoute(Empty, Unbounded)
	for route, count := range jobs {
		if count > 0 {
			cause.Routes = append(cause.Routes, r.describeRoute(route, count))
		}
	}
	limit.Cause = cause
	return limit
}

// firstOnesHaveNodes lets nothing through where the queue, which looks at no node, sends one of the first jobs to a flavor that lacks them.
func (r *Result) firstOnesHaveNodes(jobsByRoute []int64, admitted int64) Limit {
	limit := Limit{Step: StepQueue, Counts: Ceiling(Unbounded, Unbounded)}
	for scenario := range scenarios {
		if r.placedIn(scenario, jobsByRoute) == admitted {
			limit.Allows[scenario] = Unbounded
		}
	}
	cause := reason.FlavorLacksNodes{Object: r.Pod.Queue.Object}
	for route, count := range slices.Backward(jobsByRoute) {
		if described := r.describeRoute(route, count); count > described.Held {
			cause.Route = described
		}
	}
	if r.OnNodes()[IfHealthy] > 0 {
		limit.Cause = cause
	}
	return limit
}

func (r *Result) describeRoute(route int, jobs int64) reason.Route {
	return reason.Route{Flavors: r.Pod.routes[route].names(), Quota: jobs, Held: heldByRoutes(r.nodeGroups(), 1<<route)[EmptyAtMost]}
}

// asOneJob keeps the pods to one route: the best, and then the one that the queue would choose.
func (r *Result) asOneJob() []Limit {
	pod := r.Pod
	var best Counts
	var chosen *Limit
	chosenBorrows := true
	for i, route := range pod.routes {
		nodes := r.inBestDomain(func(groups []nodeGroup) Counts { return heldByRoutes(groups, 1<<i) })
		all, own := route.charges()
		borrows := pod.Queue.OwnQuotaFirst && own.allow()[Empty] < r.Wanted
		if all.allow()[Empty] >= r.Wanted && (chosen == nil || chosenBorrows && !borrows) {
			chosenBorrows = borrows
			chosen = &Limit{Step: StepQueue, Allows: nodes, Counts: Ceiling(Unbounded, Unbounded), Cause: reason.FlavorLacksNodes{
				Object:      pod.Queue.Object,
				Route:       reason.Route{Flavors: route.names(), Held: nodes[EmptyAtMost]},
				IsOneJob:    true,
				TopologyKey: r.topologyKey,
			}}
		}
		nodes.Cap(all.allow())
		best.Raise(nodes)
	}
	limits := []Limit{
		newLimit(StepQueue, best, reason.OneFlavor{Object: pod.Queue.Object, Pods: best[EmptyAtMost], TopologyKey: r.topologyKey}),
	}
	if chosen != nil && !pod.Queue.MindsNodes {
		limits = append(limits, *chosen)
	}
	for i := range limits {
		limits[i] = r.unlessNodesAreTooFew(limits[i])
	}
	return limits
}
