package session

import (
	"context"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/publish"
)

// Copies is how the provider stands to a cluster's PublishedSpecs.
type Copies struct {
	// Publisher is nil for a cluster that is not live.
	*publish.Publisher
	// Writable is false for that, and under publish = false.
	Writable bool
}

// Copies fails for a cluster that the provider does not have, and returns ErrUnknown while that is open.
func (c *Client) Copies(ctx context.Context, cluster string) (Copies, error) {
	block := c.clusters[cluster]
	switch {
	case block == nil:
		_, err := c.Cluster(ctx, cluster)
		return Copies{}, err
	case block.config.Unknown:
		return Copies{}, ErrUnknown
	}
	return Copies{Publisher: block.publisher, Writable: block.publisher != nil && block.config.Publish}, nil
}

// Publishes reports whether an apply writes copies to a cluster. It reads nothing, and returns ErrUnknown while that is open.
func (c *Client) Publishes(cluster string) (bool, error) {
	block := c.clusters[cluster]
	if block == nil && c.config.Unknown.ClusterNames || block != nil && block.config.Unknown {
		return false, ErrUnknown
	}
	return block != nil && block.publisher != nil && block.config.Publish, nil
}

// IsDown reports whether a live cluster as a whole has failed in this run.
func (c *Client) IsDown(cluster string) bool {
	block := c.clusters[cluster]
	return block != nil && block.api != nil && block.api.IsDown()
}

// MayBeOne reports whether two names may stand for the same live cluster. Another configuration can call it anything.
func (c *Client) MayBeOne(cluster, other string) bool {
	a, b := c.clusters[cluster], c.clusters[other]
	if a == nil || b == nil || a.api == nil || b.api == nil {
		return b == nil || b.config.Unknown
	}
	return a.api.Address() == b.api.Address()
}
