package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

func metricTitle(name string) string { return fmt.Sprintf("Metric %q", name) }

// Metric returns nil where there is none of that name.
func (c *Catalog) Metric(ctx context.Context, name string) (*spec.Metric, error) {
	return c.metrics.Get(ctx, name)
}

// RequireMetric fails where there is none of that name.
func (c *Catalog) RequireMetric(ctx context.Context, name string) (*spec.Metric, error) {
	return require(ctx, c, c.metrics, metricTitle(name), name, func(metric spec.Metric) string { return metric.Name })
}

// Metrics returns all, by name.
func (c *Catalog) Metrics(ctx context.Context) ([]spec.Metric, error) { return c.metrics.All(ctx) }

// SaveMetric creates a metric where prior is nil, and otherwise updates it.
func (c *Catalog) SaveMetric(ctx context.Context, prior *spec.Metric, next spec.Metric) error {
	return c.metrics.Modify(ctx, next.Name, func(current *spec.Metric) (*spec.Metric, error) {
		return &next, checkWrite(c, metricTitle(next.Name), "aiinfra_spec_metric", next.Name, prior, current)
	})
}

// DeleteMetric only warns about specs that use the metric. Terraform destroys an old metric before
// it updates the spec that moves off it, so a refusal would deadlock.
func (c *Catalog) DeleteMetric(ctx context.Context, prior spec.Metric) (*Finding, error) {
	title := metricTitle(prior.Name)
	err := c.metrics.Modify(ctx, prior.Name, func(current *spec.Metric) (*spec.Metric, error) {
		if current == nil {
			return nil, nil
		}
		return nil, changedSincePlan(title, current.Diff(prior))
	})
	if err != nil {
		return nil, err
	}
	entries, err := c.specs.All(ctx)
	if err != nil {
		return warning(title+" was deleted, and may be in use", "%s", Sentence(err)), nil
	}
	var users []string
	for _, entry := range entries {
		used := []*spec.Metric{entry.Accelerator}
		for _, association := range entry.Associations {
			used = append(used, association.Overrides.Accelerator)
		}
		if slices.ContainsFunc(used, func(metric *spec.Metric) bool { return metric != nil && metric.Name == prior.Name }) {
			users = append(users, entry.Name)
		}
	}
	if users == nil {
		return nil, nil
	}
	return warning(title+" was deleted while in use", "These specs keep their own copy of it, and go on working: %s. "+
		"Unless this run moves them to another metric or creates it again, their next update will fail.", strings.Join(users, ", ")), nil
}

// checkMetric requires that a metric passed to a spec or an association is the one in the catalog.
func (c *Catalog) checkMetric(ctx context.Context, passed *spec.Metric) error {
	if passed == nil {
		return nil
	}
	stored, err := c.metrics.Latest(ctx, passed.Name)
	if err != nil {
		return err
	}
	var differences spec.Differences
	if stored != nil {
		if differences = stored.Diff(*passed); differences == nil {
			return nil
		}
	}
	return c.disagrees(metricTitle(passed.Name), "accelerator", "aiinfra_spec_metric", differences)
}
