package catalogsync

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// Drift is how the store and the clusters differ from what an aiinfra_catalog last applied.
// Private state holds it, so that the apply overwrites only what the plan showed.
type Drift struct {
	// Each of these has what is stored, where that differs or is left over, and nil for what is missing.
	Metrics map[string]*spec.Metric      `json:"metrics,omitempty"`
	Specs   map[string]*spec.Spec        `json:"specs,omitempty"`
	Offers  map[spec.OfferID]*spec.Offer `json:"offers,omitempty"`
	Copies
	// Unchecked has the offers that the last apply held back.
	Unchecked []spec.OfferID `json:"unchecked,omitempty"`
}

// Copies is what is wrong with the clusters' copies.
type Copies struct {
	// Unpublished has the offers whose copy is missing or differs, and Stray the copies that have no offer.
	Unpublished []spec.OfferID `json:"unpublished,omitempty"`
	Stray       []spec.OfferID `json:"stray,omitempty"`
}

// StoreDrift compares what was applied with the store.
func StoreDrift(ctx context.Context, catalog *store.Opened, applied store.Contents, owner string) (Drift, error) {
	creations, err := catalog.Creations(ctx)
	own := creations[owner]
	metrics, metricsErr := differing(ctx, applied.Metrics, own.Metrics, catalog.Metric)
	specs, specsErr := differing(ctx, applied.Specs, own.Specs, catalog.Spec)
	offers, offersErr := differing(ctx, applied.Offers, own.Offers, catalog.Offer)
	return Drift{Metrics: metrics, Specs: specs, Offers: offers}, cmp.Or(err, metricsErr, specsErr, offersErr)
}

func differing[K comparable, T spec.Comparable[T]](
	ctx context.Context,
	applied, own map[K]T,
	get func(context.Context, K) (*T, error),
) (map[K]*T, error) {
	found := map[K]*T{}
	for key, object := range applied {
		stored, err := get(ctx, key)
		if err != nil {
			return nil, err
		}
		if stored == nil || !spec.Same(*stored, object) {
			found[key] = stored
		}
	}
	for key, object := range own {
		if lookUp(applied, key) == nil {
			found[key] = &object
		}
	}
	return found, nil
}

// ChangeFrom starts a change at the store as the drift found it. Whoever edited an offer there did not check it, so it counts as new.
func (d Drift) ChangeFrom(applied store.Contents) Change {
	c := Change{Prior: store.NewContents().With(applied), Checked: maps.Clone(applied.Offers), Copies: d.Copies}
	overlay(c.Prior.Metrics, d.Metrics)
	overlay(c.Prior.Specs, d.Specs)
	overlay(c.Prior.Offers, d.Offers)
	for id := range d.Offers {
		delete(c.Checked, id)
	}
	return c
}

func overlay[K comparable, T any](objects map[K]T, stored map[K]*T) {
	for key, object := range stored {
		if object == nil {
			delete(objects, key)
		} else {
			objects[key] = *object
		}
	}
}

// Pending says what is wrong with each object, for the attribute of that name. It is nil where nothing is.
func (d Drift) Pending(applied store.Contents) map[string]string {
	pending := map[string]string{}
	describeEach := func(ids []spec.OfferID, text string) {
		for _, id := range ids {
			pending["offer "+id.String()] = text
		}
	}
	describeEach(d.Unpublished, "is not published")
	describeEach(d.Stray, "is still published")
	describe(pending, "metric", applied.Metrics, d.Metrics)
	describe(pending, "spec", applied.Specs, d.Specs)
	describe(pending, "offer", applied.Offers, d.Offers)
	describeEach(d.Unchecked, "could not be checked")
	if len(pending) == 0 {
		return nil
	}
	return pending
}

func describe[K comparable, T spec.Comparable[T]](pending map[string]string, noun string, applied map[K]T, stored map[K]*T) {
	for key, object := range stored {
		name := fmt.Sprint(noun, " ", key)
		switch {
		case object == nil:
			pending[name] = "is not in the catalog"
		case lookUp(applied, key) == nil:
			pending[name] = "is left over from an apply that did not finish"
		default:
			pending[name] = "differs in " + wording.Listed((*object).Diff(applied[key]))
		}
	}
}
