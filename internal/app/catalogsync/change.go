// Package catalogsync takes the catalog and the clusters' copies from what a resource last applied to what it now says.
// It checks that at plan, and writes it at apply. A single resource is a change of one object.
package catalogsync

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// Change is what one resource does in one run.
type Change struct {
	// Prior is what the plan saw in the store, and Next what the store is to hold in its place.
	Prior, Next store.Contents
	// Checked has each offer as it was last checked against its cluster. Any other offer counts as new.
	Checked map[spec.OfferID]spec.Offer
	Copies
	// PublishedOn has the clusters that have been given copies, whether or not they still take them.
	PublishedOn []string
	// Owner is the Origin.CreatedBy of an aiinfra_catalog. It is empty for a single resource.
	Owner string
	// IsCreate is set where the resource is not in state yet.
	IsCreate bool
}

// isWhole reports whether the change is an aiinfra_catalog's, which serves its other clusters where one fails.
func (c Change) isWhole() bool { return c.Owner != "" }

// needsCheck reports whether an offer of Next is new, or asks for something that has not been checked.
func (c Change) needsCheck(id spec.OfferID) bool {
	checked, known := c.Checked[id]
	return !known || c.Next.Offers[id].DemandChanged(checked)
}

// mustFit reports whether an offer of Next may be written only once it has passed the check.
func (c Change) mustFit(id spec.OfferID) bool {
	return c.needsCheck(id) && c.Next.Offers[id].OnMismatch != spec.MismatchWarn
}

func (c Change) removedOffers() []spec.OfferID {
	return slices.DeleteFunc(c.Prior.OfferIDs(), func(id spec.OfferID) bool { return lookUp(c.Next.Offers, id) != nil })
}

// NewOwner is the owner of a new aiinfra_catalog.
func NewOwner() string { return strings.ToLower(rand.Text()) }

// OwnerOf is the owner of an aiinfra_catalog whose state names none, as that of release 0.2.0 does.
// It follows from the state, so a run that never saves its state has the same owner as the next.
func OwnerOf(applied store.Contents) string {
	if len(applied.Names()) == 0 {
		return NewOwner()
	}
	sum := sha256.Sum256(fmt.Append(nil, slices.Sorted(maps.Keys(applied.Metrics)), slices.Sorted(maps.Keys(applied.Specs))))
	return hex.EncodeToString(sum[:13])
}

// Runner plans and applies the changes of one provider process. It is safe for concurrent use.
type Runner struct {
	client *session.Client
	// removingOffers counts the applies that are taking offers away.
	removingOffers atomic.Int32
	// warnings counts those about offers that the run has shown.
	warnings atomic.Int32
	// said has each topic that a warning covers once in a run.
	said sync.Map
	// strays has the stray copies on each cluster.
	strays lazy.Map[string, []spec.OfferID]
}

// NewRunner reads nothing until it is asked.
func NewRunner(client *session.Client) *Runner { return &Runner{client: client} }

// topic is something that a warning is about: a kind of warning, and the cluster or offer.
type topic struct {
	kind string
	spec.OfferID
}

func (r *Runner) isFirst(about topic) bool {
	_, said := r.said.LoadOrStore(about, true)
	return !said
}

// Note is a finding about one offer, about a whole cluster where Spec is empty, or about a whole spec where Cluster is.
type Note struct {
	spec.OfferID
	*diagnostic.Finding
}

func lookUp[K comparable, T any](objects map[K]T, key K) *T {
	if object, ok := objects[key]; ok {
		return &object
	}
	return nil
}
