package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

func (c *checker) countOffersBefore(whole change.Change) map[string]*fit.Result {
	cluster := c.Build(c.Objects.Under(fit.NoWorkloads), whole.PoolsBefore)
	results := map[string]*fit.Result{}
	for name, offer := range c.Offers {
		if earlier, wasOffered := c.OffersBefore[name]; wasOffered {
			offer = earlier
		}
		results[name] = cluster.Check(offer.Demand, offer.MinInstances)
	}
	return results
}

// addOfferRows is for the enabled offers that no longer fit, or that have lost more than a tenth of their instances.
func (v *verdict) addOfferRows() {
	offers := v.Offers
	if v.outcome.Edits == nil && v.change.PoolsBefore == nil && v.OffersBefore == nil {
		return
	}
	if v.OffersUnread != nil && offers == nil && v.touched().IsAny() {
		why := "The offers that the cluster publishes were not checked. " + diagnostic.Sentence(v.OffersUnread)
		v.findings.CannotCheck(reason.Remark{Finding: why, Fix: "Grant that, or give --catalog."})
	}
	if len(offers) == 0 {
		return
	}
	cluster := v.Build(v.outcome.Reconciled.Under(fit.NoWorkloads), v.pools)
	for _, name := range slices.Sorted(maps.Keys(offers)) {
		was, is := v.offersBefore()[name], cluster.Check(offers[name].Demand, offers[name].MinInstances)
		found := &row{Affected: Affected{Object: "spec/" + name, Effect: Breaks, Status: fit.NoFit}}
		found.explain = func() advice.Paragraphs { return advice.Explain(is)[:1].Prefixed(found.Object + ":") }
		switch {
		case was.Status.Passes() && !is.Status.Passes():
		case was.Status.Schedules() && is.Status == fit.Unverified:
			found.Status = fit.Unverified
		case is.Status.Passes() && is.Counted && fit.HasShrunk(was.MaxInstances, is.PlannedInstances()):
			found.Effect, found.Status, found.explain = Shrinks, fit.Fits, nil
		default:
			continue
		}
		found.Cause = v.causeOfOffer(was, is)
		found.remark = fmt.Sprintf("%s, of %d", wording.Counted(is.PlannedInstances(), "instance"), was.MaxInstances)
		v.rows = append(v.rows, found)
	}
}

// causeOfOffer is the edit to an object that now limits it, or else to a node that held it, or else the first.
func (v *verdict) causeOfOffer(was, is *fit.Result) string {
	var limits string
	for _, limit := range is.Pod.Limits {
		if limit.Cause != nil && limit.Counts[fit.EmptyAtMost] < max(was.MaxInstances, is.Wanted) {
			limits += limit.Cause.Words(reason.Voice{}).Finding
		}
	}
	var onNodes, first string
	for _, edit := range v.outcome.Edits {
		node, wasThere := was.Cluster.IndexOf(edit.Object.Name)
		switch {
		case edit.Kind != inventory.NodeKind && edit.IsNamedIn(limits):
			return edit.Cause
		case edit.Kind == inventory.NodeKind && wasThere && was.CountsOn(node)[fit.EmptyAtMost] > 0, edit.Kind == inventory.DaemonSetKind:
			onNodes = cmp.Or(onNodes, edit.Cause)
		}
		first = cmp.Or(first, edit.Cause)
	}
	return cmp.Or(onNodes, first, cmp.Or(slices.Sorted(maps.Keys(v.change.Summaries))...), "--plan")
}
