package backend

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// Contents is some metrics, specs and offers, each by name: what one aiinfra_catalog manages.
type Contents struct {
	Metrics map[string]spec.Metric
	Specs   map[string]spec.Spec
	Offers  map[OfferID]spec.Association
}

// NewContents is empty.
func NewContents() Contents {
	return Contents{map[string]spec.Metric{}, map[string]spec.Spec{}, map[OfferID]spec.Association{}}
}

// OfferID is a spec on a cluster.
type OfferID struct{ Cluster, Spec string }

func (id OfferID) String() string { return "offer " + spec.AssociationID(id.Cluster, id.Spec) }

// OfferIDs is by cluster, then by spec.
func (c Contents) OfferIDs() []OfferID {
	return slices.SortedFunc(maps.Keys(c.Offers), func(a, b OfferID) int { return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Spec, b.Spec)) })
}

// Equal compares by value.
func (c Contents) Equal(other Contents) bool {
	return maps.EqualFunc(c.Metrics, other.Metrics, same) && maps.EqualFunc(c.Specs, other.Specs, same) && maps.EqualFunc(c.Offers, other.Offers, same)
}

// Within is the part of c whose names other also has.
func (c Contents) Within(other Contents) Contents {
	return Contents{within(c.Metrics, other.Metrics), within(c.Specs, other.Specs), within(c.Offers, other.Offers)}
}

func within[K comparable, T any](objects, others map[K]T) map[K]T {
	kept := maps.Clone(objects)
	maps.DeleteFunc(kept, func(key K, _ T) bool { return lookUp(others, key) == nil })
	return kept
}

type comparableObject[T any] interface{ Diff(T) spec.Differences }

func same[T comparableObject[T]](a, b T) bool { return a.Diff(b) == nil }

func lookUp[K comparable, T any](objects map[K]T, key K) *T {
	if object, ok := objects[key]; ok {
		return &object
	}
	return nil
}

// byCluster calls do for each cluster's offers, side by side, and joins the results in order of cluster.
func byCluster[T any](ids []OfferID, do func(cluster string, ids []OfferID) []T) []T {
	var groups [][]OfferID
	for i, id := range ids {
		if i == 0 || id.Cluster != ids[i-1].Cluster {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], id)
	}
	results, _ := inParallel(groups, func(ids []OfferID) ([]T, error) { return do(ids[0].Cluster, ids), nil })
	return slices.Concat(results...)
}

// Pending says, for each object that is not as its aiinfra_catalog last left it, what is wrong.
type Pending map[string]string

const notPublished = "is not published"

// isStale reports whether the catalog's own entry of an offer is not the one that was applied.
func (p Pending) isStale(id OfferID) bool {
	return p[id.String()] != "" && p[id.String()] != notPublished
}

// Contents reads the metrics and specs that keep accepts, with those specs' metrics and all their offers.
func (c *Catalog) Contents(ctx context.Context, keep func(name string) bool) (Contents, error) {
	contents := NewContents()
	entries, err := c.specs.All(ctx)
	used := map[string]bool{}
	for _, entry := range entries {
		if !keep(entry.Name) {
			continue
		}
		contents.Specs[entry.Name], used[cmp.Or(entry.Accelerator, &spec.Metric{}).Name] = entry.Spec, true
		for cluster, offer := range entry.Associations {
			contents.Offers[OfferID{cluster, entry.Name}], used[cmp.Or(offer.Overrides.Accelerator, &spec.Metric{}).Name] = offer, true
		}
	}
	metrics, metricsErr := c.metrics.All(ctx)
	for _, metric := range metrics {
		if keep(metric.Name) || used[metric.Name] {
			contents.Metrics[metric.Name] = metric
		}
	}
	return contents, cmp.Or(err, metricsErr)
}

// Drift compares what was applied with the catalog and the clusters. Where a cluster cannot be read, last stands.
func (c *Catalog) Drift(ctx context.Context, applied Contents, last Pending) (Pending, []*Finding, error) {
	pending := Pending{}
	for name, metric := range applied.Metrics {
		stored, err := c.Metric(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		noteDrift(pending, "metric "+name, metric, stored)
	}
	for name, s := range applied.Specs {
		stored, err := c.Spec(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		noteDrift(pending, "spec "+name, s, stored)
	}
	for id, offer := range applied.Offers {
		stored, _ := c.Association(ctx, id.Cluster, id.Spec) // Its spec was read above.
		noteDrift(pending, id.String(), offer, stored)
	}
	var mutex sync.Mutex
	findings := byCluster(slices.DeleteFunc(applied.OfferIDs(), pending.isStale), func(cluster string, ids []OfferID) (findings []*Finding) {
		if publishes, _ := c.client.Publishes(cluster); !publishes {
			return nil
		}
		for _, id := range ids {
			published, finding := c.IsPublished(ctx, cluster, applied.Offers[id], last[id.String()] == "")
			if findings = append(findings, finding); !published {
				mutex.Lock()
				pending[id.String()] = notPublished
				mutex.Unlock()
			}
		}
		return findings
	})
	return pending, findings, nil
}

func noteDrift[T comparableObject[T]](pending Pending, key string, applied T, stored *T) {
	if stored == nil {
		pending[key] = "is not in the catalog"
	} else if differences := (*stored).Diff(applied); differences != nil {
		pending[key] = "differs in " + wording.Listed(differences)
	}
}
