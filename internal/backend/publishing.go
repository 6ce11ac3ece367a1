package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/publish"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// publisher is nil, with no error, for a cluster that takes no copies.
func (c *Client) publisher(ctx context.Context, cluster string) (*publish.Publisher, error) {
	block := c.clusters[cluster]
	switch {
	case block == nil:
		_, err := c.Cluster(ctx, cluster)
		return nil, err
	case block.config.Unknown:
		return nil, ErrUnknown
	case block.publisher != nil:
		return block.publisher, nil
	}
	return nil, nil
}

// Publishes reports whether an apply writes copies to a cluster. It returns ErrUnknown while that is open.
func (c *Client) Publishes(cluster string) (bool, error) {
	block := c.clusters[cluster]
	if block == nil && c.config.Unknown.ClusterNames || block != nil && block.config.Unknown {
		return false, ErrUnknown
	}
	return block != nil && block.publisher != nil, nil
}

// publish writes the cluster's copy, where the cluster takes one. A failure is only a warning
// where the check of the same association would have been.
func (c *Catalog) publish(ctx context.Context, cluster string, prior *spec.Association, next spec.Association) (bool, *Finding) {
	publisher, err := c.client.publisher(ctx, cluster)
	if publisher != nil {
		err = publisher.Publish(ctx, c.ID, next)
	}
	if err == nil {
		return publisher != nil, nil
	}
	finding := refusal(fmt.Sprintf("Spec %q is not published on cluster %q", next.Accepted.Name, cluster),
		"%s\n\nThe association is in the catalog. Once that is put right, the next apply publishes it.", Sentence(err))
	_, foreign := errors.AsType[*publish.ForeignCopyError](err)
	finding.Warning = !foreign && (!needsCheck(prior, next) || next.OnMismatch == spec.MismatchWarn)
	return false, finding
}

func (c *Catalog) unpublish(ctx context.Context, cluster, specName string, wasPublished bool) *Finding {
	publisher, err := c.client.publisher(ctx, cluster)
	if publisher != nil {
		err = publisher.Unpublish(ctx, c.ID, specName)
	}
	switch {
	case err != nil:
		return stillPublished(cluster, specName, Sentence(err))
	case wasPublished:
		return c.client.copyLeftBehind(cluster, specName)
	}
	return nil
}

// IsPublished reports whether the cluster's copy is as it should be. Where that cannot be seen, it returns last.
func (c *Catalog) IsPublished(ctx context.Context, cluster string, association spec.Association, last bool) (bool, *Finding) {
	publisher, err := c.client.publisher(ctx, cluster)
	published := last
	if publisher != nil {
		published, err = publisher.IsPublished(ctx, c.ID, association)
	}
	if _, foreign := errors.AsType[*publish.ForeignCopyError](err); foreign {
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

// copyLeftBehind warns of a copy that was published before its cluster stopped taking them. It is nil for any other cluster.
func (c *Client) copyLeftBehind(cluster, specName string) *Finding {
	if block := c.clusters[cluster]; block == nil || block.config.Unknown || block.publisher != nil {
		return nil
	}
	return stillPublished(cluster, specName, "The cluster is now a snapshot, or has publish = false, so its copy stays as it was.")
}

func stillPublished(cluster, specName, cause string) *Finding {
	return warning(fmt.Sprintf("Spec %q may still be published on cluster %q", specName, cluster),
		"%s\n\nTo remove the copy, if the cluster still exists, run there:\n\n  kubectl delete publishedspec %s --ignore-not-found", cause, specName)
}
