package fit

import (
	"cmp"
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
	// StrandedCards could serve further instances, had something else not run out.
	StrandedCards int64

	// Demand is as it was asked. The placement has it as the rules changed it.
	Demand spec.Demand
	*Placement
	Verdicts []Verdict
	// Counts is what the nodes hold within every limit.
	Counts Counts
}

// Check counts the pods of a valid demand that the cluster holds, and compares with minInstances.
func (c *Cluster) Check(demand spec.Demand, minInstances int64) *Result {
	r := &Result{Demand: demand}
	request := Request{Demand: demand.Clone(), MinInstances: minInstances}
	for _, adjust := range c.rules.Adjusters {
		var verdicts []Verdict
		request, verdicts = adjust(request)
		r.Verdicts = append(r.Verdicts, verdicts...)
	}
	r.Placement = c.place(request)
	for _, limit := range c.rules.Limits {
		r.Verdicts = append(r.Verdicts, limit(r.Placement)...)
	}
	r.Counts = r.OnNodes
	for _, verdict := range r.Verdicts {
		if verdict.Allows != nil {
			r.Counts.Cap(verdict.Allows)
		}
	}
	r.Status = r.status()
	r.setCounts()
	return r
}

// Retry checks a changed copy of the demand.
func (r *Result) Retry(change func(*spec.Demand)) *Result {
	demand := r.Demand.Clone()
	change(&demand)
	return r.Cluster.Check(demand, r.Request.MinInstances)
}

func (r *Result) status() Status {
	wanted := r.Request.MinInstances
	verified := !slices.ContainsFunc(r.Verdicts, func(v Verdict) bool { return v.Unverified })
	switch {
	case verified && r.Counts[Empty] >= wanted:
		return Fits
	case verified && r.Counts[Scaled] >= wanted:
		return Declared
	case r.Counts[ScaledAtMost] >= wanted:
		return Unverified
	case r.Counts[IfHealthy] >= wanted:
		return Degraded
	}
	return NoFit
}

func (r *Result) setCounts() {
	empty, now := r.Counts[Empty], r.Counts[Now]
	if !r.Status.Schedules() {
		empty, now = r.Counts[EmptyAtMost], r.Counts[NowAtMost]
	}
	if r.Counted = (r.Status != Unverified || r.UnlistedBound() == 0) && empty < Unbounded; !r.Counted {
		return
	}
	r.MaxInstances, r.AvailableInstances = empty, now
	if cards := r.Cards(); cards != nil {
		r.StrandedCards = times(r.Counts[CardsAlone]-r.Counts[EmptyAtMost], cards.Amount)
	}
	if r.Demand.CardKey != "" {
		// At worst, each card in use on an unknown node blocks an instance of its own.
		r.AvailableInstances = max(now-r.Cluster.UnplacedCards, 0)
	}
}
