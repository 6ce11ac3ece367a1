package fit

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Status is the outcome of a check.
type Status string

// The outcomes, best first.
const (
	Fits       Status = "fits"
	Declared   Status = "declared"
	Unverified Status = "unverified"
	Degraded   Status = "degraded"
	NoFit      Status = "no_fit"
)

// Compare orders outcomes best first.
func (s Status) Compare(other Status) int {
	order := []Status{Fits, Declared, Unverified, Degraded, NoFit}
	return cmp.Compare(slices.Index(order, s), slices.Index(order, other))
}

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

	// Demand is as it was asked. The placement has it as the rules changed it, in the tightest namespace.
	Demand spec.Demand
	*Placement
	// Counts is what the nodes hold within every limit.
	Counts Counts
	// OtherNamespaces has the result in each further namespace.
	OtherNamespaces []*Result
	asked           Request
}

// Check counts the pods of a valid demand that the cluster holds, and compares with minInstances.
func (c *Cluster) Check(demand spec.Demand, minInstances int64) *Result {
	return c.CheckRequest(Request{Demand: demand, MinInstances: minInstances})
}

// CheckRequest is Check for a request that has more than a demand. Each count is that of the namespace where it is lowest.
func (c *Cluster) CheckRequest(asked Request) *Result {
	// Most namespaces leave the pod alike, so the nodes are counted once for all of those.
	placed := map[string]*OnEachNode{}
	if len(asked.Namespaces) == 0 {
		return c.checkIn("", asked, placed)
	}
	results := make([]*Result, len(asked.Namespaces))
	for i, namespace := range asked.Namespaces {
		results[i] = c.checkIn(namespace, asked, placed)
	}
	slices.SortStableFunc(results, func(a, b *Result) int {
		return cmp.Or(b.Status.Compare(a.Status), cmp.Compare(a.MaxInstances, b.MaxInstances), cmp.Compare(a.AvailableInstances, b.AvailableInstances))
	})
	tightest := results[0]
	tightest.OtherNamespaces = results[1:]
	for _, other := range tightest.OtherNamespaces {
		if other.Counted && (!tightest.Counted || other.MaxInstances < tightest.MaxInstances) {
			tightest.MaxInstances, tightest.LimitedBy = other.MaxInstances, other.LimitedBy
		}
		if other.Counted {
			if !tightest.Counted {
				tightest.Counted, tightest.AvailableInstances = true, other.AvailableInstances
			}
			tightest.AvailableInstances = min(tightest.AvailableInstances, other.AvailableInstances)
			tightest.ScaledInstances = min(tightest.ScaledInstances, other.ScaledInstances)
		}
	}
	return tightest
}

func (c *Cluster) checkIn(namespace string, asked Request, placed map[string]*OnEachNode) *Result {
	p := &Placement{Request: asked}
	p.Request.Demand, p.Request.Namespace, p.Request.Submitted = asked.Clone(), namespace, asked.Selection
	for _, adjust := range c.rules.Adjusters {
		var verdicts []Verdict
		p.Request, verdicts = adjust(p.Request)
		p.Verdicts = append(p.Verdicts, verdicts...)
	}
	key := memoKey(p.Request.Total(), p.Request.Selection, p.Request.Alternatives)
	if placed[key] == nil {
		placed[key] = c.place(&p.Request)
	}
	p.OnEachNode = placed[key]
	for _, limit := range c.rules.Limits {
		p.Verdicts = append(p.Verdicts, limit(p)...)
	}
	r := &Result{Demand: asked.Demand, Placement: p, asked: asked}
	r.Counts = r.within(false)
	r.Status = r.status()
	r.setCounts()
	return r
}

// Retry checks a changed copy of the demand.
func (r *Result) Retry(change func(*spec.Demand)) *Result {
	asked := r.asked
	asked.Demand = asked.Clone()
	change(&asked.Demand)
	return r.Cluster.CheckRequest(asked)
}

// RetryWith checks the demand for another number of instances.
func (r *Result) RetryWith(minInstances int64) *Result {
	asked := r.asked
	asked.MinInstances = minInstances
	return r.Cluster.CheckRequest(asked)
}

func (r *Result) within(forStatus bool) Counts {
	counts := r.OnNodes
	for _, verdict := range r.Verdicts {
		if verdict.Allows != nil && (forStatus || !verdict.StatusOnly) {
			counts.Cap(verdict.Allows)
		}
	}
	return counts
}

func (r *Result) status() Status {
	wanted, counts := r.Request.MinInstances, r.within(true)
	verified := !r.Misleading && !slices.ContainsFunc(r.Verdicts, func(v Verdict) bool { return v.Unverified })
	switch {
	case verified && counts[Empty] >= wanted:
		return Fits
	case verified && counts[Scaled] >= wanted:
		return Declared
	case counts[ScaledAtMost] >= wanted:
		return Unverified
	case counts[IfHealthy] >= wanted:
		return Degraded
	}
	return NoFit
}

func (r *Result) setCounts() {
	empty, now, scaled := Empty, Now, Scaled
	if !r.Status.Schedules() {
		empty, now, scaled = EmptyAtMost, NowAtMost, ScaledAtMost
	}
	r.LimitedBy = StepNodes
	if limit := r.LimitIn(empty); limit != nil {
		r.LimitedBy = cmp.Or(limit.Step, StepNodes)
	}
	if r.ScaledInstances = r.Counts[scaled]; r.OnNodes[scaled] >= Unbounded && r.Counts[scaled] > 0 || r.UnlistedBound() > 0 {
		r.ScaledInstances = Unbounded
	}
	if r.Counted = (r.Status != Unverified || r.UnlistedBound() == 0) && r.Counts[empty] < Unbounded; !r.Counted {
		return
	}
	r.MaxInstances, r.AvailableInstances = r.Counts[empty], r.Counts[now]
	if cards := r.Cards(); cards != nil {
		r.StrandedCards = spec.Times(r.Counts[CardsAlone]-r.Counts[EmptyAtMost], cards.Amount)
	}
	if r.Demand.CardKey != "" {
		// At worst, each card in use on an unknown node blocks an instance of its own.
		r.AvailableInstances = min(r.AvailableInstances, max(r.OnNodes[now]-r.Cluster.UnplacedCards, 0))
	}
}

// LimitIn is the first verdict that sets the count in a scenario, or nil where the nodes do.
func (r *Result) LimitIn(scenario Scenario) *Verdict {
	for i, verdict := range r.Verdicts {
		if verdict.Allows != nil && !verdict.StatusOnly && verdict.Allows[scenario] == r.Counts[scenario] && r.Counts[scenario] < r.OnNodes[scenario] {
			return &r.Verdicts[i]
		}
	}
	return nil
}

// memoKey is equal for equal values.
func memoKey(values ...any) string {
	key, _ := json.Marshal(values)
	return string(key)
}
