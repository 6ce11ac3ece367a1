// Package check says what a change will break, and whether its jobs will run together, for Terraform and for the command check.
package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Question is a change to one cluster.
type Question struct {
	Cluster string
	Inputs  []change.Input
	Specs   []Spec
	// IsOfOffers is set where Specs are the catalog's own, which are judged on nodes with no workloads.
	IsOfOffers bool
	// IsOfNow is set where the caller goes by status_now.
	IsOfNow bool
	// LoseEach is a node label, or empty. The change is then judged once for each of its values, with those nodes lost.
	LoseEach string
	// Offers has the enabled ones of the cluster.
	Offers spec.Promises
	// OffersBefore is nil unless the change is also to the offers.
	OffersBefore spec.Promises
	// OffersUnread is why they could not be read, or nil.
	OffersUnread error

	// Ignore has the kinds that are passed over.
	Ignore []string
	// Progress may be nil.
	Progress func(done, all int)
}

// Spec is so many pods of one. Of its namespaces, the tightest is taken.
type Spec struct {
	Name   string
	Count  int64
	Demand spec.Demand
}

// OffersOf has the enabled offers on a cluster.
func OffersOf(contents store.Contents, cluster string) spec.Promises {
	offers := spec.Promises{}
	for id, offer := range contents.Offers {
		if id.Cluster == cluster && offer.Accepted.IsEnabled() {
			offers[id.Spec] = spec.Promise{Demand: offer.Demand(), MinInstances: offer.MinInstances}
		}
	}
	return offers
}

// AskOfOffers asks about each offer, min_instances times.
func (q *Question) AskOfOffers() {
	q.IsOfOffers = true
	for _, name := range slices.Sorted(maps.Keys(q.Offers)) {
		q.Specs = append(q.Specs, Spec{name, q.Offers[name].MinInstances, q.Offers[name].Demand})
	}
}

// checker answers one question. It is safe for concurrent use.
type checker struct {
	Question
	*session.Source
	ctx context.Context
	// before is the cluster as it is.
	before       func() *fit.Cluster
	offersBefore func() map[string]*fit.Result
	successors   *inventory.Successors
}

// Check answers a question.
func Check(ctx context.Context, client *session.Client, question Question) (*Answer, error) {
	source, err := client.Source(ctx, question.Cluster)
	if err != nil {
		return nil, err
	}
	whole, err := change.Of(source.Objects, slices.Concat(source.Inputs, question.Inputs))
	if err != nil {
		return nil, err
	}
	whole = whole.Ignoring(question.Ignore)
	if whole.HasNothingToCheck() && question.Specs == nil && question.LoseEach == "" {
		whole.CannotCheck(reason.NothingToCheck{})
	}
	if !question.IsOfOffers {
		source.Objects = source.Objects.Under(fit.JobsEnded)
	}
	c := &checker{Question: question, Source: source, ctx: ctx, successors: source.Objects.Successors()}
	c.before = sync.OnceValue(func() *fit.Cluster { return source.Build(source.Objects, whole.PoolsBefore) })
	c.offersBefore = sync.OnceValue(func() map[string]*fit.Result { return c.countOffersBefore(whole) })

	judge := c.judge
	if question.LoseEach != "" {
		judge = c.judgeEachDomain
	}
	found, err := judge(whole)
	switch {
	case err != nil || ctx.Err() != nil:
		return nil, cmp.Or(ctx.Err(), err)
	case (found.status != fit.Fits || found.statusNow != fit.Fits) && client.HasUnknownPools(question.Cluster):
		return nil, session.ErrUnknown
	}
	return found.answer(), nil
}

func (c *checker) report(done, all int) {
	if c.Progress != nil {
		c.Progress(done, all)
	}
}
