package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Metric is nil where there is none of that name.
func (c *Opened) Metric(ctx context.Context, name string) (*spec.Metric, error) {
	stored, err := c.Metrics.Get(ctx, name)
	if stored == nil {
		return nil, err
	}
	return &stored.Metric, nil
}

// Spec is nil where there is none of that name.
func (c *Opened) Spec(ctx context.Context, name string) (*spec.Spec, error) {
	entry, err := c.Specs.Get(ctx, name)
	if entry == nil {
		return nil, err
	}
	return &entry.Spec, nil
}

// Offer is nil where there is none. The catalog alone decides that, whatever the cluster holds.
func (c *Opened) Offer(ctx context.Context, id spec.OfferID) (*spec.Offer, error) {
	entry, err := c.Specs.Get(ctx, id.Spec)
	return entry.OfferOn(id.Cluster), err
}

// RequireMetric fails where there is none of that name.
func (c *Opened) RequireMetric(ctx context.Context, name string) (*Metric, error) {
	return require(ctx, c.Metrics, "Metric", name, func(metric Metric) string { return metric.Name })
}

// RequireSpec fails where there is none of that name.
func (c *Opened) RequireSpec(ctx context.Context, name string) (*Entry, error) {
	return require(ctx, c.Specs, "Spec", name, func(entry Entry) string { return entry.Name })
}

func require[T any](ctx context.Context, in *Collection[T], noun, name string, nameOf func(T) string) (*T, error) {
	if found, err := in.Get(ctx, name); found != nil || err != nil {
		return found, err
	}
	all, _ := in.All(ctx)
	names := make([]string, len(all))
	for i, object := range all {
		names[i] = nameOf(object)
	}
	advice := "If this configuration creates it, refer to the resource instead."
	if nearest, ok := spec.Misspelt(name, names); ok {
		advice = fmt.Sprintf("Did you mean %q?", nearest)
	}
	return nil, diagnostic.Refusal(fmt.Sprintf("%s %q is not in the catalog", noun, name), "It is not in %s. %s", in.store, advice)
}

// Filter narrows the catalog. A zero field does not filter.
type Filter struct {
	NameContains string
	// Accelerator is a metric's name, model or key.
	Accelerator   string
	Vendor        string
	CPUOnly       *bool
	Scenario      string
	Enabled       *bool
	Cluster       string
	UpdatedAfter  time.Time
	UpdatedBefore time.Time
	MinCPU        int64
	MinMemory     int64
	MinCards      int64
}

// Find returns the specs that filter lets through, smallest first.
func (c *Opened) Find(ctx context.Context, filter Filter) ([]Entry, error) {
	entries, err := c.Specs.All(ctx)
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return !filter.matches(entry) })
	slices.SortFunc(entries, func(a, b Entry) int { return spec.CompareSize(a.Spec, b.Spec) })
	return entries, err
}

func (f Filter) matches(entry Entry) bool {
	var metric spec.Metric
	if entry.Accelerator != nil {
		metric = *entry.Accelerator
	}
	named := func(name string) bool {
		return strings.Contains(strings.ToLower(name), strings.ToLower(f.NameContains))
	}
	isAccelerator := func(name string) bool { return strings.EqualFold(name, f.Accelerator) }
	_, offered := entry.Offers[f.Cluster]
	requests := entry.Requests()
	return (named(entry.Name) || named(entry.DisplayName)) &&
		(f.Accelerator == "" || slices.ContainsFunc([]string{metric.Name, metric.Model, metric.K8sKey}, isAccelerator)) &&
		(f.Vendor == "" || strings.EqualFold(f.Vendor, metric.Vendor)) &&
		(f.CPUOnly == nil || *f.CPUOnly == (entry.Accelerator == nil)) &&
		(f.Scenario == "" || slices.Contains(entry.Scenarios, f.Scenario)) &&
		(f.Enabled == nil || *f.Enabled == entry.IsEnabled()) &&
		(f.Cluster == "" || offered) &&
		(f.UpdatedAfter.IsZero() || entry.UpdatedAt.After(f.UpdatedAfter)) &&
		(f.UpdatedBefore.IsZero() || !entry.UpdatedAt.IsZero() && entry.UpdatedAt.Before(f.UpdatedBefore)) &&
		requests[spec.CPU] >= f.MinCPU && requests[spec.Memory] >= f.MinMemory && entry.Cards() >= f.MinCards
}
