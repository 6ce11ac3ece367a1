package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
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

// SaveAssociation creates the catalog's entry where prior is nil, and otherwise updates it. Publish comes after.
func (c *Catalog) SaveAssociation(ctx context.Context, cluster string, prior *spec.Association, next spec.Association) error {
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
func (c *Catalog) DeleteAssociation(ctx context.Context, cluster string, prior spec.Association, wasPublished bool) (*Finding, error) {
	name := prior.Accepted.Name
	unchanged := func(entry *Entry) error {
		if entry != nil {
			if current, exists := entry.Associations[cluster]; exists {
				return changedSincePlan(associationTitle(cluster, name), current.Diff(prior))
			}
		}
		return nil
	}
	entry, err := c.specs.Latest(ctx, name)
	if err = errors.Join(err, unchanged(entry)); err != nil {
		return nil, err
	}
	left := c.unpublish(ctx, cluster, name, wasPublished)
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

func (c *Catalog) unpublish(ctx context.Context, cluster, specName string, wasPublished bool) *Finding {
	live, err := c.client.publisher(ctx, cluster)
	if live != nil {
		err = live.Unpublish(ctx, c.ID, specName)
	}
	switch {
	case err != nil:
		return stillPublished(cluster, specName, Sentence(err))
	case wasPublished:
		return c.client.CopyLeftBehind(cluster, specName)
	}
	return nil
}

// CopyLeftBehind warns of a copy that was published before its cluster stopped taking them. It is nil for any other cluster.
func (c *Client) CopyLeftBehind(cluster, specName string) *Finding {
	if block := c.clusters[cluster]; block == nil || block.config.Unknown || block.takesCopies() {
		return nil
	}
	return stillPublished(cluster, specName, "The cluster is now a snapshot, or has publish = false, so its copy stays as it was.")
}

func stillPublished(cluster, specName, cause string) *Finding {
	return warning(fmt.Sprintf("Spec %q may still be published on cluster %q", specName, cluster),
		"%s\n\nTo remove the copy, if the cluster still exists, run there:\n\n  kubectl delete publishedspec %s --ignore-not-found", cause, specName)
}

// publisher is nil, with no error, for a cluster that takes no copies.
func (c *Client) publisher(ctx context.Context, cluster string) (*kube.Client, error) {
	block := c.clusters[cluster]
	switch {
	case block == nil:
		_, err := c.Cluster(ctx, cluster)
		return nil, err
	case block.config.Unknown:
		return nil, ErrUnknown
	case block.takesCopies():
		return block.live, nil
	}
	return nil, nil
}

// Publishes reports whether an apply writes copies to a cluster. It returns ErrUnknown while that is open.
func (c *Client) Publishes(cluster string) (bool, error) {
	block := c.clusters[cluster]
	if block == nil && c.config.Unknown.ClusterNames || block != nil && block.config.Unknown {
		return false, ErrUnknown
	}
	return block != nil && block.takesCopies(), nil
}

// Publish writes the cluster's copy, where the cluster takes one. A failure is only a warning
// where the check of the same association would have been.
func (c *Catalog) Publish(ctx context.Context, cluster string, prior *spec.Association, next spec.Association) (bool, *Finding) {
	live, err := c.client.publisher(ctx, cluster)
	if live != nil {
		err = live.Publish(ctx, c.ID, next.Effective())
	}
	if err == nil {
		return live != nil, nil
	}
	finding := refusal(fmt.Sprintf("Spec %q is not published on cluster %q", next.Accepted.Name, cluster),
		"%s\n\nThe association is in the catalog. Once that is put right, the next apply publishes it.", Sentence(err))
	_, foreign := errors.AsType[*kube.ForeignCopyError](err)
	finding.Warning = !foreign && (!needsCheck(prior, next) || next.OnMismatch == spec.MismatchWarn)
	return false, finding
}

// IsPublished reports whether the cluster's copy is as it should be. Where that cannot be seen, it returns last.
func (c *Catalog) IsPublished(ctx context.Context, cluster string, association spec.Association, last bool) (bool, *Finding) {
	live, err := c.client.publisher(ctx, cluster)
	published := last
	if live != nil {
		published, err = live.IsPublished(ctx, c.ID, association.Effective())
	}
	if _, foreign := errors.AsType[*kube.ForeignCopyError](err); foreign {
		return false, warning(fmt.Sprintf("Spec %q is not published on cluster %q", association.Accepted.Name, cluster), "%s", Sentence(err))
	}
	switch {
	case errors.Is(err, ErrUnknown):
		return last, nil
	case err != nil:
		return last, warning(fmt.Sprintf("Cluster %q cannot be refreshed", cluster), "%s\n\nIts associations stay in state as they were.", Sentence(err))
	}
	return published, nil
}
