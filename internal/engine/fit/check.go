package fit

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Status is the outcome of a check.
type Status string

// The outcomes, best first.
const (
	Fits Status = "fits"
	// OrderDependent is given only for whole jobs. An offer is then Unverified.
	OrderDependent Status = "order_dependent"
	Declared       Status = "declared"
	Unverified     Status = "unverified"
	Degraded       Status = "degraded"
	NoFit          Status = "no_fit"
)

// Compare orders outcomes best first. Those that pass come before the rest, so that the worst of several never hides a failure.
func (s Status) Compare(other Status) int {
	order := []Status{Fits, Declared, OrderDependent, Unverified, Degraded, NoFit}
	return cmp.Compare(slices.Index(order, s), slices.Index(order, other))
}

// Worst is Fits where there are none.
func Worst(statuses ...Status) Status { return slices.MaxFunc(append(statuses, Fits), Status.Compare) }

// Schedules reports whether the check showed that the pods will be scheduled.
func (s Status) Schedules() bool { return s == Fits || s == Declared }

// Passes reports whether nothing that could be checked stands against the pods.
func (s Status) Passes() bool { return s.Schedules() || s == Unverified }

// Result is the counts of a check, with all that is needed to explain them.
type Result struct {
	Status Status
	// Counted is false where the source gives nothing to count with.
	Counted bool
	// MaxInstances is what usable nodes hold with no jobs running. It is an upper bound where a part could not be checked.
	MaxInstances int64
	// AvailableInstances is what they hold beside the jobs that run now.
	AvailableInstances int64
	// ScaledInstances is MaxInstances with every pool at its maximum. It is Unbounded where a pool has none.
	ScaledInstances int64
	// StrandedCards could serve further instances, had something else not run out.
	StrandedCards int64
	// LimitedBy is the step that sets MaxInstances.
	LimitedBy Step

	// Demand and Wanted are as they were asked.
	Demand spec.Demand
	Wanted int64
	// Pod is as the rules changed it, in the tightest namespace.
	Pod *Pod
	*OnEachNode
	// AsJob is the same pods as a job, and Verdict what that comes to. It gives Status.
	AsJob   *Simulation
	Verdict Answer
	// Counts is what the nodes hold within every limit.
	Counts Counts
	// OtherNamespaces has the result in each further namespace.
	OtherNamespaces []*Result
}

func (r *Result) setCounts() {
	empty, now, scaled := Empty, Now, Scaled
	if !r.Status.Schedules() {
		empty, now, scaled = EmptyAtMost, NowAtMost, ScaledAtMost
	}
	r.LimitedBy = StepNodes
	if limit := r.LimitIn(empty); limit != nil {
		r.LimitedBy = limit.Step
	}
	r.ScaledInstances = r.Counts[scaled]
	if r.OnNodes()[scaled] >= Unbounded && r.Counts[scaled] > 0 || r.UnlistedBound() > 0 {
		r.ScaledInstances = Unbounded
	}
	r.Counted = (r.Status != Unverified || r.UnlistedBound() == 0) && r.Counts[empty] < Unbounded
	if !r.Counted {
		return
	}
	r.MaxInstances, r.AvailableInstances = r.Counts[empty], r.Counts[now]
	if cards := r.Cards(); cards != nil {
		r.StrandedCards = spec.Times(max(r.Counts[CardsAlone]-r.Counts[EmptyAtMost], 0), cards.Amount)
	}
	if r.Demand.CardKey != "" {
		// At worst, each card in use on an unknown node blocks an instance of its own.
		r.AvailableInstances = min(r.AvailableInstances, max(r.OnNodes()[now]-r.Cluster.UnplacedCards, 0))
	}
}

// StrandedByNode adds up to StrandedCards, or to 0 for a spec that does not run, which keeps no card from others.
// Where a quota would admit pods for only some of the idle cards, those of the first nodes stand for them.
func (r *Result) StrandedByNode() []int64 {
	stranded, left := make([]int64, len(r.Cluster.Nodes)), r.StrandedCards
	for node := 0; left > 0 && node < len(stranded) && r.Status.Passes(); node++ {
		counts := r.CountsOn(node)
		stranded[node] = min(spec.Times(counts[CardsAlone]-counts[EmptyAtMost], r.Cards().Amount), left)
		left -= stranded[node]
	}
	return stranded
}

// Check counts the pods of a valid demand that the cluster holds, and compares with minInstances.
func (c *Cluster) Check(demand spec.Demand, minInstances int64) *Result {
	return c.Count(PodSetOf(demand, minInstances))
}

// Count is the copies of a set's pod that the cluster holds. Each count is that of the namespace where it is lowest.
func (c *Cluster) Count(set *PodSet) *Result {
	// Most namespaces leave the pod alike, so the nodes are counted once for all of those.
	evaluated := evaluations{}
	if len(set.Demand.Namespaces) == 0 {
		return c.countIn("", set, evaluated)
	}
	results := make([]*Result, len(set.Demand.Namespaces))
	for i, namespace := range set.Demand.Namespaces {
		results[i] = c.countIn(namespace, set, evaluated)
	}
	slices.SortStableFunc(results, func(a, b *Result) int {
		return cmp.Or(
			b.Status.Compare(a.Status),
			cmp.Compare(a.MaxInstances, b.MaxInstances),
			cmp.Compare(a.AvailableInstances, b.AvailableInstances),
		)
	})
	tightest := results[0]
	tightest.OtherNamespaces = results[1:]
	for _, other := range tightest.OtherNamespaces {
		if other.Counted {
			tightest.lowerTo(other)
		}
	}
	return tightest
}

func (r *Result) lowerTo(other *Result) {
	if !r.Counted || other.MaxInstances < r.MaxInstances {
		r.MaxInstances, r.LimitedBy = other.MaxInstances, other.LimitedBy
	}
	if !r.Counted {
		r.Counted, r.AvailableInstances = true, other.AvailableInstances
	}
	r.AvailableInstances = min(r.AvailableInstances, other.AvailableInstances)
	r.ScaledInstances = min(r.ScaledInstances, other.ScaledInstances)
}

// evaluations has how the nodes take each pod of one question, by keyOnNodes.
type evaluations map[string]*OnEachNode

// follow takes one pod of a set through the rules, up to the nodes.
func (c *Cluster) follow(set *PodSet, namespace string, evaluated evaluations) (*Pod, *OnEachNode) {
	pod := newPod(set, namespace)
	pod.cardKeys = c.CardKeys
	for _, rule := range c.rules.Admission {
		rule(pod)
	}
	pod.Requests, pod.Own = pod.TemplateRequests().Plus(pod.Injected).Plus(pod.Claimed), spec.AmountsOf(pod.Main().Resources.Requests)
	for _, rule := range c.rules.Scheduling {
		rule(pod)
	}
	pod.chooseRoutes()
	key := pod.keyOnNodes(c)
	if evaluated[key] == nil {
		evaluated[key] = c.evaluate(pod)
	}
	for _, rule := range c.rules.OnNodes {
		rule(pod, evaluated[key])
	}
	for _, review := range c.rules.Reviews {
		review(pod)
	}
	return pod, evaluated[key]
}

func (c *Cluster) countIn(namespace string, set *PodSet, evaluated evaluations) *Result {
	r := &Result{Demand: set.Demand, Wanted: set.Count}
	r.Pod, r.OnEachNode = c.follow(set, namespace, evaluated)
	r.AsJob = c.alone(r.Pod, r.OnEachNode, evaluated)
	r.Verdict = r.AsJob.Verdict()
	r.Status = r.Verdict.Status
	if r.Status == OrderDependent {
		r.Status = Unverified
	}
	r.addUp()
	r.Counts = r.OnNodes()
	for _, limit := range r.Pod.Limits {
		r.Counts.Cap(limit.Counts)
	}
	r.setCounts()
	return r
}

// Retry checks a changed copy of the demand.
func (r *Result) Retry(change func(*spec.Demand)) *Result {
	return r.Cluster.Count(r.Pod.Set.With(change))
}

// RetryWith checks the demand for another number of pods.
func (r *Result) RetryWith(count int64) *Result {
	set := *r.Pod.Set
	set.Count = count
	return r.Cluster.Count(&set)
}

// LimitIn is the first limit that sets the count in a scenario, or nil where the nodes do.
func (r *Result) LimitIn(scenario Scenario) *Limit {
	for i, limit := range r.Pod.Limits {
		if limit.Counts[scenario] == r.Counts[scenario] && r.Counts[scenario] < r.OnNodes()[scenario] {
			return &r.Pod.Limits[i]
		}
	}
	return nil
}

// FailedRead is the gap that a failed read left in the check, or nil.
func (r *Result) FailedRead() *reason.Gap {
	for _, result := range append([]*Result{r}, r.OtherNamespaces...) {
		for _, gap := range result.Pod.Gaps {
			if gap.Why == reason.ReadFailed {
				return gap
			}
		}
	}
	return nil
}

// PlannedInstances is MaxInstances once the nodes that a change adds are there.
func (r *Result) PlannedInstances() int64 {
	planned := r.MaxInstances
	for _, result := range append([]*Result{r}, r.OtherNamespaces...) {
		held := result.Counts[EmptyAtMost]
		for _, node := range result.GrowingPools() {
			held += r.Cluster.Nodes[node].Pool.Coming * result.Resources.PodsThatFit(node, Empty)
		}
		if held = min(held, result.Counts[ScaledAtMost]); result == r || held < planned {
			planned = held
		}
	}
	return planned
}
