package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

func associationTitle(cluster, specName string) string {
	return fmt.Sprintf("The association of spec %q with cluster %q", specName, cluster)
}

// Association returns nil where there is none. The catalog alone decides that, whatever the cluster holds.
func (c *Catalog) Association(ctx context.Context, cluster, specName string) (*spec.Association, error) {
	entry, err := c.specs.Get(ctx, specName)
	if entry == nil {
		return nil, err
	}
	if association, ok := entry.Associations[cluster]; ok {
		return &association, nil
	}
	return nil, nil
}

// Applied is an association as the last apply left it.
type Applied struct {
	spec.Association
	Published bool
}

// SaveAssociation creates an association where prior is nil, and otherwise updates it. The catalog's entry comes first,
// since it alone decides whether the association exists. After an error nothing was written; a finding is about the cluster's copy.
func (c *Catalog) SaveAssociation(ctx context.Context, cluster string, prior *Applied, next spec.Association) (published bool, _ *Finding, _ error) {
	var before *spec.Association
	if prior != nil {
		before = &prior.Association
	}
	if err := c.writeEntry(ctx, cluster, before, next); err != nil {
		return false, nil, err
	}
	published, finding := c.publish(ctx, cluster, before, next)
	if finding == nil && prior != nil && prior.Published {
		finding = c.client.copyLeftBehind(cluster, next.Accepted.Name)
	}
	return published, finding, nil
}

func (c *Catalog) writeEntry(ctx context.Context, cluster string, prior *spec.Association, next spec.Association) error {
	if err := c.checkMetric(ctx, next.Overrides.Accelerator); err != nil {
		return err
	}
	name := next.Accepted.Name
	title := associationTitle(cluster, name)
	return c.specs.Modify(ctx, name, func(entry *Entry) (*Entry, error) {
		if entry == nil {
			return nil, c.disagrees(specTitle(name), "spec", "aiinfra_resource_spec", nil)
		}
		var current *spec.Association
		if stored, exists := entry.Associations[cluster]; exists {
			current = &stored
		}
		if err := checkWrite(c, title, "aiinfra_cluster_association", spec.AssociationID(cluster, name), prior, current); err != nil {
			return nil, err
		}
		if differences := entry.Diff(next.Accepted); differences != nil {
			return nil, c.disagrees(specTitle(name), "spec", "aiinfra_resource_spec", differences)
		}
		if entry.Associations == nil {
			entry.Associations = map[string]spec.Association{}
		}
		entry.Associations[cluster] = next
		return entry, nil
	})
}

// DeleteAssociation removes the cluster's copy and then the catalog's entry.
// It succeeds without the first, so that a cluster that is gone can be left.
func (c *Catalog) DeleteAssociation(ctx context.Context, cluster string, prior Applied) (*Finding, error) {
	c.client.deletingAssociations.Add(1)
	defer c.client.deletingAssociations.Add(-1)
	name := prior.Accepted.Name
	unchanged := func(entry *Entry) error {
		if entry != nil {
			if current, exists := entry.Associations[cluster]; exists {
				return changedSincePlan(associationTitle(cluster, name), current.Diff(prior.Association))
			}
		}
		return nil
	}
	entry, err := c.specs.Latest(ctx, name)
	if err = errors.Join(err, unchanged(entry)); err != nil {
		return nil, err
	}
	left := c.unpublish(ctx, cluster, name, prior.Published)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	err = c.specs.Modify(ctx, name, func(entry *Entry) (*Entry, error) {
		err := unchanged(entry)
		if entry != nil {
			delete(entry.Associations, cluster)
		}
		return entry, err
	})
	return left, err
}
