package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Contents is some metrics, specs and offers, each by name. A nil map is empty.
type Contents struct {
	Metrics map[string]spec.Metric
	Specs   map[string]spec.Spec
	Offers  map[spec.OfferID]spec.Offer
}

// NewContents is empty, and can be added to.
func NewContents() Contents {
	return Contents{map[string]spec.Metric{}, map[string]spec.Spec{}, map[spec.OfferID]spec.Offer{}}
}

// OfferIDs is by cluster, then by spec.
func (c Contents) OfferIDs() []spec.OfferID {
	return slices.SortedFunc(maps.Keys(c.Offers), spec.OfferID.Compare)
}

// Names lists the metrics and specs, in order and each name once.
func (c Contents) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.Metrics)), maps.Keys(c.Specs))
	slices.Sort(names)
	return slices.Compact(names)
}

// Equal compares by value.
func (c Contents) Equal(other Contents) bool {
	return maps.EqualFunc(c.Metrics, other.Metrics, spec.Same) &&
		maps.EqualFunc(c.Specs, other.Specs, spec.Same) &&
		maps.EqualFunc(c.Offers, other.Offers, spec.Same)
}

// Within is the part of c whose names other also has.
func (c Contents) Within(other Contents) Contents {
	return Contents{within(c.Metrics, other.Metrics), within(c.Specs, other.Specs), within(c.Offers, other.Offers)}
}

func within[K comparable, T any](objects, others map[K]T) map[K]T {
	kept := map[K]T{}
	for key, object := range objects {
		if _, shared := others[key]; shared {
			kept[key] = object
		}
	}
	return kept
}

// With has the objects of both. Where both have a name, that of other stands.
func (c Contents) With(other Contents) Contents {
	both := NewContents()
	for _, part := range []Contents{c, other} {
		maps.Copy(both.Metrics, part.Metrics)
		maps.Copy(both.Specs, part.Specs)
		maps.Copy(both.Offers, part.Offers)
	}
	return both
}

// Contents reads the metrics and specs that keep accepts, with those specs' metrics and all their offers.
func (c *Opened) Contents(ctx context.Context, keep func(name string) bool) (Contents, error) {
	contents := NewContents()
	entries, err := c.Specs.All(ctx)
	used := map[string]bool{}
	for _, entry := range entries {
		if !keep(entry.Name) {
			continue
		}
		contents.Specs[entry.Name] = entry.Spec
		for cluster, stored := range entry.Offers {
			contents.Offers[spec.OfferID{Cluster: cluster, Spec: entry.Name}] = stored.Offer
		}
		for _, name := range entry.MetricNames() {
			used[name] = true
		}
	}
	metrics, metricsErr := c.Metrics.All(ctx)
	for _, stored := range metrics {
		if keep(stored.Name) || used[stored.Name] {
			contents.Metrics[stored.Name] = stored.Metric
		}
	}
	return contents, cmp.Or(err, metricsErr)
}

// MetricNames lists the metrics that the spec and its offers use.
func (e Entry) MetricNames() (names []string) {
	if e.Accelerator != nil {
		names = append(names, e.Accelerator.Name)
	}
	for _, offer := range e.Offers {
		if metric := offer.Overrides.Accelerator; metric != nil {
			names = append(names, metric.Name)
		}
	}
	return names
}

// Creation is the stored objects that one aiinfra_catalog created.
type Creation struct {
	Contents
	// Unfinished is set where its create was cut off, or still runs.
	Unfinished bool
}

// Creations is by Origin.CreatedBy.
func (c *Opened) Creations(ctx context.Context) (map[string]Creation, error) {
	metrics, metricsErr := c.Metrics.undamaged(ctx)
	entries, specsErr := c.Specs.undamaged(ctx)
	creations := map[string]Creation{}
	of := func(origin Origin) Contents {
		creation, known := creations[origin.CreatedBy]
		if !known {
			creation.Contents = NewContents()
		}
		creation.Unfinished = creation.Unfinished || origin.Unfinished
		creations[origin.CreatedBy] = creation
		return creation.Contents
	}
	for _, stored := range metrics {
		of(stored.Origin).Metrics[stored.Name] = stored.Metric
	}
	for _, entry := range entries {
		of(entry.Origin).Specs[entry.Name] = entry.Spec
		for cluster, stored := range entry.Offers {
			of(stored.Origin).Offers[spec.OfferID{Cluster: cluster, Spec: entry.Name}] = stored.Offer
		}
	}
	delete(creations, "")
	return creations, cmp.Or(metricsErr, specsErr)
}
