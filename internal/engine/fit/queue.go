package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Queue gives each job one flavor from each of its groups: the first that has quota.
type Queue struct {
	Object reason.Ref
	// Groups has the flavors that suit the pod, in order, for each group of resources that it draws on.
	Groups [][]Flavor
	// OwnQuotaFirst prefers a later flavor that need not borrow to an earlier one that must.
	OwnQuotaFirst bool
	// MindsNodes is set where no job waits on a flavor that lacks nodes: the queue looks at them, or a check adds some.
	MindsNodes bool
	Topology   TopologyRequest
}

// Flavor is a kind of node that a queue has quota for.
type Flavor struct {
	Name        string
	Labels      map[string]string
	Tolerations []corev1.Toleration
	// Charges count all that the queue may borrow, and OwnCharges only its own quota.
	Charges, OwnCharges Charges
	// Levels is the node labels of its topology, the widest first. The queue chooses the nodes of a flavor that has one.
	Levels []string
}

// MaxRoutes is the most ways to take a flavor from each group that a queue can have.
const MaxRoutes = 64

// route is one flavor from each group. The last group's changes fastest.
type route struct {
	flavors   []*Flavor
	selection spec.Selection
}

func (r route) names() []string {
	names := make([]string, len(r.flavors))
	for i, flavor := range r.flavors {
		names[i] = flavor.Name
	}
	return names
}

func (r route) levels() []string {
	for _, flavor := range r.flavors {
		if flavor.Levels != nil {
			return flavor.Levels
		}
	}
	return nil
}

// restrictions keeps the pod to the nodes of the route's topology.
func (r route) restrictions() []*Restriction {
	levels := r.levels()
	if levels == nil {
		return nil
	}
	return []*Restriction{{
		Allows: func(node *Node) bool {
			return !slices.ContainsFunc(levels, func(level string) bool { return node.Labels[level] == "" })
		},
		Cause: func(nodes []string) reason.Cause { return reason.OutsideTopology{Nodes: nodes, Levels: levels} },
	}}
}

func (r route) charges() (all, own Charges) {
	for _, flavor := range r.flavors {
		all = append(all, flavor.Charges...)
		own = append(own, flavor.OwnCharges...)
	}
	return all, own
}

// chooseRoutes gives the pod its flavors' labels and tolerations. Where there is no choice, they become its own.
func (p *Pod) chooseRoutes() {
	if p.Queue == nil {
		return
	}
	p.routes = []route{{selection: p.Selection()}}
	for _, group := range p.Queue.Groups {
		var longer []route
		for _, r := range p.routes {
			for i := range group {
				longer = append(longer, r.with(&group[i]))
			}
		}
		p.routes = longer
	}
	if only := p.routes[0].selection; len(p.routes) == 1 {
		p.Spec.NodeSelector, p.Spec.Tolerations = only.NodeSelector, only.Tolerations
	}
}

func (r route) with(flavor *Flavor) route {
	r.flavors = append(slices.Clip(r.flavors), flavor)
	r.selection.Tolerations = slices.Concat(r.selection.Tolerations, flavor.Tolerations)
	selector := labels.Merge(flavor.Labels, nil)
	for key, own := range r.selection.NodeSelector {
		if theirs, set := selector[key]; set && theirs != own {
			own += " and " + theirs // The pod is never made, so no node may match.
		}
		selector[key] = own
	}
	r.selection.NodeSelector = selector
	return r
}

// HasChoiceOfFlavors reports whether a queue sends some of the pods to some nodes, and others to others.
func (p *Pod) HasChoiceOfFlavors() bool { return len(p.routes) > 1 }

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

// asSeparateJobs gives the pods that have both quota and a node, and whether the first ones submitted are among them.
func (r *Result) asSeparateJobs() []Limit {
	pod, groups := r.Pod, r.nodeGroups()
	both := Limit{Step: StepQueue}
	firstOnes := Limit{Step: StepQueue, Counts: Ceiling(Unbounded, Unbounded)}
	first, admitted := pod.jobsByRoute(Empty, r.Wanted)
	for scenario := range scenarios {
		place := atBest
		if scenario.isSure() {
			place = atWorst
		}
		all, _ := pod.jobsByRoute(scenario, Unbounded)
		both.Allows[scenario] = place(groups, all, scenario)
		both.Counts[scenario] = atWorst(groups, all, scenario)
		if place(groups, first, scenario) == admitted {
			firstOnes.Allows[scenario] = Unbounded
		}
	}

	quotaAndNodes := reason.QuotaAndNodes{Object: pod.Queue.Object, Sure: both.Counts[EmptyAtMost], Most: both.Allows[EmptyAtMost]}
	lacking := reason.FlavorLacksNodes{Object: pod.Queue.Object}
	all, _ := pod.jobsByRoute(Empty, Unbounded)
	for i, route := range pod.routes {
		nodes := heldByRoutes(groups, 1<<i)[EmptyAtMost]
		if all[i] > 0 {
			quotaAndNodes.Routes = append(quotaAndNodes.Routes, reason.Route{Flavors: route.names(), Quota: all[i], Held: nodes})
		}
		if first[i] > nodes && lacking.Route.Flavors == nil {
			lacking.Route = reason.Route{Flavors: route.names(), Quota: first[i], Held: nodes}
		}
	}
	if r.OnNodes[IfHealthy] >= r.Wanted && admitted >= r.Wanted {
		both.Cause = quotaAndNodes
	}
	if r.OnNodes[IfHealthy] > 0 {
		firstOnes.Cause = lacking
	}
	if r.asOneJob()[0].Allows[ScaledAtMost] < r.Wanted && both.Allows[ScaledAtMost] >= r.Wanted {
		pod.Note(AsWarning, reason.OnlyAcrossFlavors{Object: pod.Queue.Object, Jobs: r.Wanted})
	}
	if pod.Queue.MindsNodes {
		return []Limit{both}
	}
	return []Limit{both, firstOnes}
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
