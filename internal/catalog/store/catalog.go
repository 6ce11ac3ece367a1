package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Origin says which aiinfra_catalog created an object, so that it finds what an apply wrote and its state never learnt of.
// It is zero for an object that a single resource or an earlier release wrote.
type Origin struct {
	CreatedBy string `json:"createdBy,omitempty"`
	// Unfinished is on the first object of a new aiinfra_catalog, until its create has ended.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Metric is a metric as it is stored.
type Metric struct {
	spec.Metric
	Origin
}

// Offer is an offer as it is stored.
type Offer struct {
	spec.Offer
	Origin
}

// Entry is a spec with its offers. They share one object, so that one write guards both.
type Entry struct {
	spec.Spec
	Origin
	// Offers is by cluster name.
	Offers map[string]Offer `json:"associations,omitempty"`
	// UpdatedAt is when the spec's own fields last changed. It is zero in a manifest written by hand.
	UpdatedAt time.Time `json:"-"`
}

// OfferOn is nil where there is no entry, or it has no offer on the cluster.
func (e *Entry) OfferOn(cluster string) *spec.Offer {
	if e == nil {
		return nil
	}
	if stored, exists := e.Offers[cluster]; exists {
		return &stored.Offer
	}
	return nil
}

// Clusters lists the clusters that the spec is offered on, in order.
func (e Entry) Clusters() []string { return slices.Sorted(maps.Keys(e.Offers)) }

const markerName = "catalog"

type marker struct {
	ID string `json:"id"`
}

// Catalog is the typed view of a Store.
type Catalog struct {
	Metrics *Collection[Metric]
	Specs   *Collection[Entry]

	store   Store
	markers *Collection[marker]
	found   lazy.Value[string]
	created lazy.Value[string]
	newID   atomic.Pointer[string]
}

// New reads nothing until it is asked.
func New(catalog Store) *Catalog {
	return &Catalog{
		store:   catalog,
		Metrics: &Collection[Metric]{store: catalog, kind: metricKind, unpack: unpackMetric, pack: packMetric},
		Specs:   &Collection[Entry]{store: catalog, kind: specKind, unpack: unpackEntry, pack: packEntry},
		markers: &Collection[marker]{store: catalog, kind: markerKind, unpack: unpackMarker, pack: func(*marker, *metadata) {}},
	}
}

// String says where the catalog is.
func (c *Catalog) String() string { return c.store.String() }

// StoredID is the ID in the catalog's marker, or "" where there is no catalog.
func (c *Catalog) StoredID(ctx context.Context) (string, error) {
	if id := c.newID.Load(); id != nil {
		return *id, nil
	}
	return c.found.Get(ctx, func(ctx context.Context) (string, error) {
		found, err := c.markers.Latest(ctx, markerName)
		if found == nil {
			return "", err
		}
		return found.ID, nil
	})
}

// Create writes the marker where there is none, and returns the catalog's ID.
func (c *Catalog) Create(ctx context.Context) (string, error) {
	if id, err := c.StoredID(ctx); id != "" || err != nil {
		return id, err
	}
	return c.created.Get(ctx, func(ctx context.Context) (id string, err error) {
		err = c.markers.Modify(ctx, markerName, func(current *marker) (*marker, error) {
			if current == nil {
				current = &marker{ID: strings.ToLower(rand.Text())}
			}
			id = current.ID
			return current, nil
		})
		if err == nil {
			c.newID.Store(&id)
		}
		return id, err
	})
}

func unpackMarker(m *marker, _ metadata) error {
	if m.ID == "" {
		return errors.New("it has no spec.id")
	}
	return nil
}

func unpackMetric(metric *Metric, from metadata) error {
	metric.Name = from.Name
	return metric.Validate().Err()
}

func packMetric(metric *Metric, _ *metadata) { metric.Name = "" }

func unpackEntry(entry *Entry, from metadata) error {
	entry.Name = from.Name
	entry.UpdatedAt, _ = time.Parse(time.RFC3339, from.Annotations.UpdatedAt)
	for _, cluster := range entry.Clusters() {
		offer := entry.Offers[cluster]
		offer.Accepted.Name = from.Name
		entry.Offers[cluster] = offer
		if err := offer.Validate().Err(); err != nil {
			return fmt.Errorf("its association with %q: %w", cluster, err)
		}
	}
	return entry.Validate().Err()
}

func packEntry(entry *Entry, into *metadata) {
	entry.Name = ""
	if !entry.UpdatedAt.IsZero() {
		into.Annotations.UpdatedAt = entry.UpdatedAt.UTC().Format(time.RFC3339)
	}
}
