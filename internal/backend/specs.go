package backend

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// Entry is a spec as the catalog holds it, with its associations.
type Entry = catalog.Entry

func specTitle(name string) string { return fmt.Sprintf("Spec %q", name) }

// Spec returns nil where there is none of that name.
func (c *Catalog) Spec(ctx context.Context, name string) (*spec.Spec, error) {
	entry, err := c.specs.Get(ctx, name)
	if entry == nil {
		return nil, err
	}
	return &entry.Spec, nil
}

// RequireSpec fails where there is none of that name.
func (c *Catalog) RequireSpec(ctx context.Context, name string) (*Entry, error) {
	return require(ctx, c, c.specs, specTitle(name), name, func(entry Entry) string { return entry.Name })
}

// SaveSpec creates a spec where prior is nil, and otherwise updates it. Its associations keep
// the spec as they last accepted it.
func (c *Catalog) SaveSpec(ctx context.Context, prior *spec.Spec, next spec.Spec) error {
	if err := c.checkMetric(ctx, next.Accelerator); err != nil {
		return err
	}
	return c.specs.Modify(ctx, next.Name, func(current *Entry) (*Entry, error) {
		var stored *spec.Spec
		if current != nil {
			stored = &current.Spec
		}
		if err := checkWrite(c, specTitle(next.Name), "aiinfra_resource_spec", next.Name, prior, stored); err != nil {
			return nil, err
		}
		return withSpec(current, next), nil
	})
}

// withSpec changes an entry's own fields, or makes the entry.
func withSpec(entry *Entry, next spec.Spec) *Entry {
	if entry == nil {
		return &Entry{Spec: next, UpdatedAt: time.Now()}
	}
	if entry.Diff(next) != nil {
		entry.UpdatedAt = time.Now()
	}
	entry.Spec = next
	return entry
}

// associationsGoWithin is how long a spec's delete waits for those of its associations.
// After an import, state does not say that they depend on it, so Terraform starts them all at once.
const associationsGoWithin = 3 * time.Second

// DeleteSpec refuses a spec that is still associated.
func (c *Catalog) DeleteSpec(ctx context.Context, prior spec.Spec) (*Finding, error) {
	// It waits on while this run is deleting associations, since those of this spec may be next in line.
	for quietSince := time.Now(); time.Since(quietSince) < associationsGoWithin && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if entry, _ := c.specs.Get(ctx, prior.Name); entry == nil || len(entry.Associations) == 0 {
			break
		}
		if c.client.deletingAssociations.Load() > 0 {
			quietSince = time.Now()
		}
	}
	return nil, c.specs.Modify(ctx, prior.Name, func(current *Entry) (*Entry, error) {
		if current == nil {
			return nil, nil
		}
		return nil, cmp.Or(checkNotAssociated(current), changedSincePlan(specTitle(prior.Name), current.Diff(prior)))
	})
}

func checkNotAssociated(entry *Entry) error {
	if clusters := entry.Clusters(); len(clusters) > 0 {
		return refusal(specTitle(entry.Name)+" is still associated", "It is offered on %s. Destroy those associations first, in whichever "+
			"configuration manages them; if this run has destroyed them, apply again. One that none manages can be imported, as %q, and then destroyed.",
			strings.Join(clusters, ", "), spec.AssociationID(clusters[0], entry.Name))
	}
	return nil
}

// SpecFilter narrows the catalog. A zero field does not filter.
type SpecFilter struct {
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

// Specs returns the specs that filter lets through, smallest first.
func (c *Catalog) Specs(ctx context.Context, filter SpecFilter) ([]Entry, error) {
	entries, err := c.specs.All(ctx)
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return !filter.matches(entry) })
	slices.SortFunc(entries, func(a, b Entry) int { return spec.CompareSize(a.Spec, b.Spec) })
	return entries, err
}

func (f SpecFilter) matches(entry Entry) bool {
	var metric spec.Metric
	if entry.Accelerator != nil {
		metric = *entry.Accelerator
	}
	named := func(name string) bool {
		return strings.Contains(strings.ToLower(name), strings.ToLower(f.NameContains))
	}
	isAccelerator := func(name string) bool { return strings.EqualFold(name, f.Accelerator) }
	_, associated := entry.Associations[f.Cluster]
	requests := entry.Requests()
	return (named(entry.Name) || named(entry.DisplayName)) &&
		(f.Accelerator == "" || slices.ContainsFunc([]string{metric.Name, metric.Model, metric.K8sKey}, isAccelerator)) &&
		(f.Vendor == "" || strings.EqualFold(f.Vendor, metric.Vendor)) &&
		(f.CPUOnly == nil || *f.CPUOnly == (entry.Accelerator == nil)) &&
		(f.Scenario == "" || slices.Contains(entry.Scenarios, f.Scenario)) &&
		(f.Enabled == nil || *f.Enabled == entry.IsEnabled()) &&
		(f.Cluster == "" || associated) &&
		(f.UpdatedAfter.IsZero() || entry.UpdatedAt.After(f.UpdatedAfter)) &&
		(f.UpdatedBefore.IsZero() || !entry.UpdatedAt.IsZero() && entry.UpdatedAt.Before(f.UpdatedBefore)) &&
		requests[spec.CPU] >= f.MinCPU && requests[spec.Memory] >= f.MinMemory && entry.Cards() >= f.MinCards
}
